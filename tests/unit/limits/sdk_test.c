/* The limits of docs/sdk-c.md. The keeper answers nothing that it is not told to. */
#include <errno.h>
#include <sys/socket.h>

#include "base/units.h"
#include "unit/sdk/mock.h"
#include "unit/test.h"

static size_t request_bytes(size_t value_length)
{
    static const char head[] = "POST /v1/rooms/current/labels HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                               "Authorization: Bearer sesame\r\nContent-Length: 12345\r\n\r\n";
    return strlen(head) + strlen("{\"labels\":{\"a\":\"\"}}") + value_length;
}

/* A call's size is that of its HTTP request. */
static bool call_of_bytes(struct lodge *lodge, size_t size_bytes)
{
    auto_free char *value = string_format("%*s", (int)(size_bytes - request_bytes(0)), "");
    return lodge_set_label(lodge, NULL, "a", value);
}

static void a_call_has_up_to_32_kibibytes(void **state)
{
    const struct mock *mock = *state;
    assert_true(call_of_bytes(mock->lodge, 32 * KIB));
    assert_false(call_of_bytes(mock->lodge, 32 * KIB + 1));
}

static void unanswered_calls_have_up_to_8_mebibytes(void **state)
{
    /* It is never polled, so no ping is among them. */
    struct lodge *lodge = lodge_open();
    const size_t call_bytes = 16 * KIB;
    for (size_t total_bytes = call_bytes; total_bytes < 8 * MIB; total_bytes += call_bytes)
        assert_true(call_of_bytes(lodge, call_bytes));
    assert_false(call_of_bytes(lodge, call_bytes + 1));
    assert_true(call_of_bytes(lodge, call_bytes));
    lodge_close(lodge);
}

static void unanswered_saves_have_up_to_250_mebibytes(void **state)
{
    struct mock *mock = *state;
    auto_free char *bytes = memory_new(250 * MIB + 1);
    assert_false(lodge_put_save(mock->lodge, NULL, bytes, 250 * MIB + 1, false, 0));
    assert_true(lodge_put_save(mock->lodge, NULL, bytes, 250 * MIB, false, 0));
    assert_false(lodge_put_save(mock->lodge, NULL, bytes, 1, false, 0));
}

static void announce_reply(struct mock *mock, size_t size_bytes)
{
    auto_free char *head =
        string_format("HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", size_bytes);
    mock_take_call(mock);
    mock_send(mock, &mock->calls, head, SIZE_MAX);
}

static void a_reply_has_up_to_256_mebibytes(void **state)
{
    struct mock *mock = *state;
    lodge_check_ticket(mock->lodge, NULL, "ticket", 5);

    /* One that is awaited is asked for again when the connection breaks. */
    announce_reply(mock, 256 * MIB);
    mock_accept(mock, &mock->calls);
    assert_string_equal(buffer_text(&mock->events), "");

    announce_reply(mock, 256 * MIB + 1);
    mock_accept(mock, &mock->calls);
    assert_contains(buffer_text(&mock->events), "refused 5 bad_reply\n");
}

/* While it is on, it stands in for the kernel, whose buffers would end a poll before the SDK does.
 */
static struct wire {
    bool is_on;
    int ticket_fd;
    size_t label_count;
    struct buffer unread; /* on ticket_fd */
} wire;

/* The linker puts these in place of send and recv. */
ssize_t wire_send(int fd, const void *bytes, size_t length, int flags) __asm__("__wrap_send");
ssize_t wire_receive(int fd, void *bytes, size_t length, int flags) __asm__("__wrap_recv");

ssize_t wire_send(int fd, const void *bytes, size_t length, int flags)
{
    if (!wire.is_on)
        return sendto(fd, bytes, length, flags, NULL, 0);
    wire.label_count += memmem(bytes, length, "/labels", strlen("/labels")) != NULL;
    if (memmem(bytes, length, "/tickets", strlen("/tickets")) != NULL)
        wire.ticket_fd = fd;
    return (ssize_t)length;
}

ssize_t wire_receive(int fd, void *bytes, size_t length, int flags)
{
    if (!wire.is_on)
        return recvfrom(fd, bytes, length, flags, NULL, NULL);
    if (fd != wire.ticket_fd || wire.unread.length == 0) {
        errno = EAGAIN;
        return -1;
    }
    length = MIN(length, wire.unread.length);
    memcpy(bytes, wire.unread.data, length);
    buffer_consume(&wire.unread, length);
    return (ssize_t)length;
}

static void count_event(const struct lodge_event *event, void *count)
{
    assert_int_equal(event->type, LODGE_TICKET_REFUSED);
    assert_string_equal(event->code, "expired");
    ++*(int *)count;
}

static int count_polls_to_send(size_t call_count)
{
    wire = (struct wire){.is_on = true};
    struct lodge *lodge = lodge_open();
    for (size_t i = 0; i < call_count; i++)
        assert_true(lodge_set_label(lodge, NULL, "a", "b"));
    int poll_count = 0;
    for (; wire.label_count < call_count && poll_count < 10; poll_count++)
        lodge_poll(lodge, count_event, &(int){0});
    lodge_close(lodge);
    wire.is_on = false;
    return poll_count;
}

static void a_poll_sends_256_calls(void **state)
{
    assert_int_equal(count_polls_to_send(256), 1);
    assert_int_equal(count_polls_to_send(257), 2);
}

static int count_polls_to_read(size_t size_bytes)
{
    wire = (struct wire){.is_on = true};
    struct lodge *lodge = lodge_open();
    int event_count = 0;
    lodge_check_ticket(lodge, NULL, "ticket", 5);
    lodge_poll(lodge, count_event, &event_count);

    size_t body_bytes = size_bytes - strlen("HTTP/1.1 403 X\r\nContent-Length: 123456\r\n\r\n");
    buffer_format(&wire.unread, "HTTP/1.1 403 X\r\nContent-Length: %zu\r\n\r\n%*s", body_bytes,
                  (int)body_bytes, "{\"error\": {\"code\": \"expired\", \"message\": \"\"}}");
    int poll_count = 0;
    for (; event_count == 0 && poll_count < 10; poll_count++)
        lodge_poll(lodge, count_event, &event_count);
    lodge_close(lodge);
    buffer_fini(&wire.unread);
    wire.is_on = false;
    return poll_count;
}

static void a_poll_reads_256_kibibytes(void **state)
{
    assert_int_equal(count_polls_to_read(256 * KIB), 1);
    assert_int_equal(count_polls_to_read(256 * KIB + 1), 2);
}

#define sdk_test(name) cmocka_unit_test_setup_teardown(name, mock_set_up, mock_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        sdk_test(a_call_has_up_to_32_kibibytes),
        sdk_test(unanswered_calls_have_up_to_8_mebibytes),
        sdk_test(unanswered_saves_have_up_to_250_mebibytes),
        sdk_test(a_reply_has_up_to_256_mebibytes),
        sdk_test(a_poll_sends_256_calls),
        sdk_test(a_poll_reads_256_kibibytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
