#include "model/message.h"

#include <string.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "model/names.h"

/* A message is {"TYPE": BODY}. */
static const char *const type_names[] = {
    [MESSAGE_HELLO] = "hello",           [MESSAGE_WELCOME] = "welcome",
    [MESSAGE_REFUSAL] = "refusal",       [MESSAGE_WANTED] = "wanted",
    [MESSAGE_OBSERVED] = "observed",     [MESSAGE_LOG_READ] = "log_read",
    [MESSAGE_LOG_PIECE] = "log_piece",   [MESSAGE_PLAN] = "plan",
    [MESSAGE_STATUS] = "status",         [MESSAGE_IMAGE_JOB] = "image_job",
    [MESSAGE_IMAGE_NEWS] = "image_news",
};

static void write_hello(struct buffer *out, const char *key, const struct hello *hello)
{
    json_open_object(out, key);
    json_put_int(out, "version", hello->version);
    json_put_string(out, "name", hello->name);
    json_put_string(out, "region", hello->region);
    json_put_string(out, "provider", hello->provider);
    json_put_string(out, "instance", hello->instance.text);
    json_put_string(out, "store", hello->store);
    json_put_int(out, "port_count", hello->port_count);
    json_put_int(out, "cpu_millicores", hello->cpu_millicores);
    json_put_int(out, "memory_bytes", (int64_t)hello->memory_bytes);
    abilities_write(out, "abilities", hello->abilities);
    json_put_int(out, "priority", hello->priority);
    json_put_string(out, "display_name", hello->display_name);
    location_write(out, "location", hello->location);
    json_put_string(out, "ping_host", hello->ping_host);
    json_put_int(out, "ping_port", hello->ping_port);
    json_put_bool(out, "follows_plans", hello->follows_plans);
    json_open_array(out, "servers");
    for (size_t i = 0; i < hello->server_count; i++)
        observed_write(out, NULL, &hello->servers[i]);
    json_close_array(out);
    if (hello->debtors != NULL) {
        json_open_array(out, "debtors");
        for (size_t i = 0; i < hello->debtor_count; i++)
            json_put_string(out, NULL, hello->debtors[i].text);
        json_close_array(out);
    }
    json_close_object(out);
}

static bool read_debtors(struct hello *hello, struct arena *arena, const json_t *array,
                         struct error *err)
{
    if (!json_is_array(array))
        return true;
    hello->debtor_count = json_array_size(array);
    struct id *debtors = arena_array(arena, struct id, hello->debtor_count + 1);
    hello->debtors = debtors;
    for (size_t i = 0; i < hello->debtor_count; i++) {
        if (!id_parse(&debtors[i], json_string_value(json_array_get(array, i))))
            return error_set(err, "a hello has a debtor that is no server's id");
    }
    return true;
}

static bool read_hello(struct hello *hello, struct arena *arena, const json_t *body,
                       struct error *err)
{
    *hello = (struct hello){.version = json_get_int(body, "version", 0)};
    /* The rest may have any shape in a version that we do not speak. */
    if (hello->version < LINK_OLDEST_VERSION || hello->version > LINK_VERSION)
        return true;

    hello->name = arena_string(arena, json_get_string(body, "name", ""));
    hello->region = arena_string(arena, json_get_string(body, "region", ""));
    hello->provider = arena_string(arena, json_get_string(body, "provider", ""));
    hello->store = arena_string(arena, json_get_string(body, "store", ""));
    hello->port_count = (uint32_t)json_get_int(body, "port_count", 0);
    hello->cpu_millicores = (uint32_t)json_get_count(body, "cpu_millicores");
    hello->memory_bytes = json_get_count(body, "memory_bytes");
    hello->abilities = abilities_read(json_object_get(body, "abilities"));
    hello->priority = (int32_t)json_get_int(body, "priority", 0);
    hello->display_name = arena_string(arena, json_get_string(body, "display_name", NULL));
    hello->location = location_read(json_object_get(body, "location"));
    hello->ping_host = arena_string(arena, json_get_string(body, "ping_host", NULL));
    hello->ping_port = (uint16_t)json_get_count(body, "ping_port");
    hello->follows_plans = json_get_bool(body, "follows_plans");
    if (!name_check("cluster", hello->name, err) || !name_check("region", hello->region, err) ||
        !name_check("provider", hello->provider, err))
        return false;
    if (!id_parse(&hello->instance, json_get_string(body, "instance", NULL)))
        return error_set(err, "a hello has no valid instance");

    const json_t *array = json_object_get(body, "servers");
    hello->server_count = json_array_size(array);
    struct observed *servers = arena_array(arena, struct observed, hello->server_count);
    hello->servers = servers;
    for (size_t i = 0; i < hello->server_count; i++) {
        if (!observed_read(&servers[i], arena, json_array_get(array, i), err))
            return false;
    }
    return read_debtors(hello, arena, json_object_get(body, "debtors"), err);
}

static void write_log_read(struct buffer *out, const char *key, const struct log_read *read)
{
    json_open_object(out, key);
    json_put_int(out, "call", (int64_t)read->call);
    json_put_string(out, "server", read->server.text);
    json_put_int(out, "offset", (int64_t)read->offset);
    json_put_int(out, "wait_ms", read->wait_ms);
    json_close_object(out);
}

static bool read_log_read(struct log_read *read, const json_t *body, struct error *err)
{
    *read = (struct log_read){
        .call = json_get_count(body, "call"),
        .offset = json_get_count(body, "offset"),
        .wait_ms = json_get_int(body, "wait_ms", 0),
    };
    return id_parse(&read->server, json_get_string(body, "server", NULL)) ||
           error_set(err, "a log_read has no valid server");
}

static void write_log_piece(struct buffer *out, const char *key, const struct log_piece *piece)
{
    json_open_object(out, key);
    json_put_int(out, "call", (int64_t)piece->call);
    json_put_bool(out, "missing", piece->is_missing);
    json_put_int(out, "offset", (int64_t)piece->offset);
    json_put_int(out, "end_offset", (int64_t)piece->end_offset);
    json_put_bytes(out, "text", piece->text, piece->length);
    json_put_bool(out, "complete", piece->is_complete);
    json_close_object(out);
}

static struct log_piece read_log_piece(struct arena *arena, const json_t *body)
{
    const char *text = json_get_string(body, "text", "");
    return (struct log_piece){
        .call = json_get_count(body, "call"),
        .is_missing = json_get_bool(body, "missing"),
        .offset = json_get_count(body, "offset"),
        .end_offset = json_get_count(body, "end_offset"),
        .text = arena_string(arena, text),
        .length = strlen(text),
        .is_complete = json_get_bool(body, "complete"),
    };
}

void message_write(struct buffer *out, const struct message *message)
{
    const char *key = type_names[message->type];
    json_open_object(out, NULL);
    switch (message->type) {
    case MESSAGE_UNKNOWN:
        break;
    case MESSAGE_HELLO:
        write_hello(out, key, &message->hello);
        break;
    case MESSAGE_WELCOME:
        json_open_object(out, key);
        json_put_string(out, "store", message->welcome.store.text);
        json_put_int(out, "term", (int64_t)message->welcome.term);
        if (message->welcome.helper != NULL)
            json_put_string(out, "helper", message->welcome.helper);
        json_close_object(out);
        break;
    case MESSAGE_REFUSAL:
        json_open_object(out, key);
        json_put_string(out, "code", message->refusal.code);
        json_put_string(out, "message", message->refusal.message);
        json_close_object(out);
        break;
    case MESSAGE_WANTED:
        wanted_write(out, key, &message->wanted);
        break;
    case MESSAGE_OBSERVED:
        observed_write(out, key, &message->observed);
        break;
    case MESSAGE_LOG_READ:
        write_log_read(out, key, &message->log_read);
        break;
    case MESSAGE_LOG_PIECE:
        write_log_piece(out, key, &message->log_piece);
        break;
    case MESSAGE_PLAN:
        plan_write(out, key, &message->plan);
        break;
    case MESSAGE_STATUS:
        status_write(out, key, &message->status);
        break;
    case MESSAGE_IMAGE_JOB:
        image_job_write(out, key, &message->image_job);
        break;
    case MESSAGE_IMAGE_NEWS:
        image_news_write(out, key, &message->image_news);
        break;
    }
    json_close_object(out);
}

static bool read_body(struct message *message, struct arena *arena, const json_t *body,
                      struct error *err)
{
    switch (message->type) {
    case MESSAGE_UNKNOWN:
        break;
    case MESSAGE_HELLO:
        return read_hello(&message->hello, arena, body, err);
    case MESSAGE_WELCOME:
        message->welcome.term = json_get_count(body, "term");
        message->welcome.helper = arena_string(arena, json_get_string(body, "helper", NULL));
        return id_parse(&message->welcome.store, json_get_string(body, "store", NULL)) ||
               error_set(err, "a welcome has no valid store");
    case MESSAGE_REFUSAL:
        message->refusal.code = arena_string(arena, json_get_string(body, "code", ""));
        message->refusal.message = arena_string(arena, json_get_string(body, "message", ""));
        break;
    case MESSAGE_WANTED:
        return wanted_read(&message->wanted, arena, body, err);
    case MESSAGE_OBSERVED:
        return observed_read(&message->observed, arena, body, err);
    case MESSAGE_LOG_READ:
        return read_log_read(&message->log_read, body, err);
    case MESSAGE_LOG_PIECE:
        message->log_piece = read_log_piece(arena, body);
        break;
    case MESSAGE_PLAN:
        return plan_read(&message->plan, arena, body, err);
    case MESSAGE_STATUS:
        message->status = status_read(arena, body);
        break;
    case MESSAGE_IMAGE_JOB:
        return image_job_read(&message->image_job, arena, body, err);
    case MESSAGE_IMAGE_NEWS:
        message->image_news = image_news_read(arena, body);
        break;
    }
    return true;
}

bool message_read(struct message *message, struct arena *arena, const char *text, size_t length,
                  struct error *err)
{
    *message = (struct message){0};
    auto_arena struct arena tree = {0};
    json_t *root = json_parse_in(&tree, text, length, err);
    if (root == NULL)
        return false;

    const char *key;
    json_t *body;
    json_object_foreach (root, key, body) {
        int type = text_index(type_names, ARRAY_LENGTH(type_names), key);
        if (type >= 0) {
            message->type = (enum message_type)type;
            return read_body(message, arena, body, err);
        }
    }
    return true;
}
