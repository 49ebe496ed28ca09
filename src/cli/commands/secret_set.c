#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "model/manifest/encoding.h"
#include "model/names.h"

enum {
    /* Enough to tell that a value is too long, with a byte order mark and a line end around it. */
    READ_MAX_BYTES = SECRET_VALUE_MAX_BYTES + 8,
};

static void interrupt_read(int number)
{
}

/* A signal only cuts the read short, so that the terminal always gets its echo back. */
static ssize_t read_unseen(char *bytes, const char *name, const struct termios *usual)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM};

    struct sigaction before[ARRAY_LENGTH(signals)];
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = interrupt_read}, &before[i]);
    struct termios hidden = *usual;
    hidden.c_lflag = (hidden.c_lflag & ~(tcflag_t)ECHO) | ICANON | ECHONL;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &hidden);

    fprintf(stderr, "Value of %s (not shown): ", name);
    ssize_t length = read(STDIN_FILENO, bytes, READ_MAX_BYTES);

    /* Flushed, or the further lines of a paste would go to the shell. */
    tcsetattr(STDIN_FILENO, TCSAFLUSH, usual);
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    return length;
}

/* Without what `echo` and editors put around it. */
static void trim(struct buffer *value)
{
    if (text_starts_with(buffer_text(value), BYTE_ORDER_MARK))
        buffer_consume(value, strlen(BYTE_ORDER_MARK));
    if (value->length > 0 && value->data[value->length - 1] == '\n')
        buffer_truncate(value, value->length - (text_ends_with(value->data, "\r\n") ? 2 : 1));
}

static bool read_value(struct buffer *value, const char *name, struct error *err)
{
    struct termios usual;
    char *bytes = buffer_reserve(value, READ_MAX_BYTES);
    ssize_t length = tcgetattr(STDIN_FILENO, &usual) == 0
                         ? read_unseen(bytes, name, &usual)
                         : fd_read_full(STDIN_FILENO, bytes, READ_MAX_BYTES);
    if (length < 0)
        return error_errno(err, "read the value");
    buffer_advance(value, (size_t)length);
    trim(value);

    if (value->length == 0)
        return error_set(err, "no value was given; type it when asked, or pipe it in");
    if (value->length > SECRET_VALUE_MAX_BYTES)
        return error_set(err, "the value is longer than the limit of %s",
                         size_text(SECRET_VALUE_MAX_BYTES).text);
    return (strlen(value->data) == value->length && utf8_is_valid(value->data, value->length)) ||
           error_set(err, "the value must be text in UTF-8");
}

static enum outcome run(struct invocation *invocation, struct error *err)
{
    const char *app = invocation->operands[0];
    const char *name = invocation->operands[1];
    if (strchr(name, '=') != NULL) {
        error_write(err, "give only the name; the value is asked for, or read from standard input");
        return OUTCOME_WRONG_USAGE;
    }
    if (!name_check("secret", name, err))
        return OUTCOME_WRONG_USAGE;

    auto_remote struct remote remote = {0};
    auto_buffer struct buffer value = {0};
    if (!remote_open(&remote, invocation, err) || !read_value(&value, name, err))
        return OUTCOME_FAILED;
    auto_buffer struct buffer body = {0};
    json_open_object(&body, NULL);
    json_put_string(&body, "value", value.data);
    json_close_object(&body);

    const char *rest = arena_format(&invocation->arena, "/secrets/%s", name);
    if (!remote_call(&remote, "PUT", remote_app_path(&remote, app, rest), body.data, err))
        return remote_fail(&remote);
    if (!remote_print_json(&remote))
        terminal_say(stdout, "The secret is set; the manifest of %s can name it as ${secret.%s}.",
                     app, name);
    return OUTCOME_DONE;
}

const struct command secret_set_command = {"secret set",
                                           {"APP", "NAME"},
                                           "Set a secret, from a prompt or standard input",
                                           json_only_flags,
                                           run};
