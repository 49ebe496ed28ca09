#include "cli/guess.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "base/units.h"

#define PORT_WORD "${PORT}"
#define USE_PORT_VARIABLE "the game must listen on the port in its PORT environment variable"

enum {
    DEPTH_MAX = 4,
    MAGIC_BYTES = 4,
    SEARCHED_MAX_BYTES = 16 * MIB,

    /* What a file's place and name add to the rank of its kind. */
    SCORE_PER_FOLDER = -25,
    SCORE_SAYS_SERVER = 15,
    SCORE_SAYS_APP = 8,
    SCORE_SAYS_OTHERWISE = -60,
};

/* A file under consideration. */
struct candidate {
    struct arena *arena;
    const struct index *index;
    int folder_fd;
    const char *path;
    const char *name;
    char magic[MAGIC_BYTES + 1];
};

static void read_start(struct buffer *out, const struct candidate *file, size_t max_bytes)
{
    auto_close int fd = openat(file->folder_fd, file->path, O_RDONLY | O_CLOEXEC);
    char *space = buffer_reserve(out, max_bytes);
    ssize_t length = fd < 0 ? 0 : fd_read_full(fd, space, max_bytes);
    buffer_advance(out, (size_t)MAX(length, 0));
}

static bool mentions(const struct buffer *contents, const char *word)
{
    return memmem(contents->data, contents->length, word, strlen(word)) != NULL;
}

/* `words` ends with NULL. */
static bool name_has_any(const struct candidate *file, const char *const *words)
{
    while (*words != NULL && strcasestr(file->name, *words) == NULL)
        words++;
    return *words != NULL;
}

/* Whether the build has an entry with this file's path, but `ending` in place of its extension. */
static bool has_sibling(const struct candidate *file, const char *ending)
{
    const char *dot = strrchr(file->name, '.');
    int stem_length = (int)(dot == NULL ? strlen(file->path) : (size_t)(dot - file->path));
    auto_free char *path = string_format("%.*s%s", stem_length, file->path, ending);
    return index_find(file->index, path, strlen(path)) != NULL;
}

static bool is_elf_program(const struct candidate *file)
{
    static const char *const endings[] = {".so", ".o", ".a", ".debug", ".dbg", ".sym", ".node"};

    return text_equal(file->magic, ELFMAG) && strstr(file->name, ".so.") == NULL &&
           text_index(endings, ARRAY_LENGTH(endings), strrchr(file->name, '.')) < 0;
}

static bool is_unity(const struct candidate *file)
{
    return is_elf_program(file) && has_sibling(file, "_Data");
}

static bool is_unreal(const struct candidate *file)
{
    return text_ends_with(file->name, "Server.sh") || text_ends_with(file->name, "Server-arm64.sh");
}

static bool is_godot(const struct candidate *file)
{
    return is_elf_program(file) && has_sibling(file, ".pck");
}

static bool is_godot_pack(const struct candidate *file)
{
    return text_ends_with(file->name, ".pck") && !has_sibling(file, ".exe");
}

static bool is_script(const struct candidate *file)
{
    return text_starts_with(file->magic, "#!") || text_ends_with(file->name, ".sh");
}

static bool is_start_script(const struct candidate *file)
{
    static const char *const words[] = {"start", "run", "launch", "server", "entrypoint", NULL};
    const char *dot = strrchr(file->name, '.');
    return is_script(file) && (dot == NULL || text_equal(dot, ".sh")) && name_has_any(file, words);
}

static bool is_node_package(const struct candidate *file)
{
    return text_equal(file->path, "package.json");
}

static bool is_main_file(const struct candidate *file, const char *extension)
{
    static const char *const words[] = {"server", "main.", "index.", "app.", "game.", NULL};
    return text_ends_with(file->name, extension) && name_has_any(file, words);
}

static bool is_node_file(const struct candidate *file)
{
    return is_main_file(file, ".js") || is_main_file(file, ".mjs") || is_main_file(file, ".cjs");
}

static bool is_python(const struct candidate *file)
{
    return is_main_file(file, ".py");
}

static bool is_jar(const struct candidate *file)
{
    return text_ends_with(file->name, ".jar");
}

static bool is_dotnet(const struct candidate *file)
{
    return text_ends_with(file->name, ".dll") && has_sibling(file, ".runtimeconfig.json");
}

/* The word that stands for the file in a kind's command. */
#define THE_FILE "./"

static const struct kind {
    const char *name;
    int rank;
    bool (*fits)(const struct candidate *file);
    const char *command[GUESS_MAX_WORDS - 2];
    /* NULL where no engine settles the port and protocol, and the file's contents must. */
    const char *advice;
} kinds[] = {
    {"an Unreal server",
     100,
     is_unreal,
     {THE_FILE, "-log", "-port=" PORT_WORD},
     "to choose the map, put its name right after the script"},
    {"a Unity server",
     100,
     is_unity,
     {THE_FILE, "-batchmode", "-nographics", "-logFile", "-", "-port", PORT_WORD},
     "the game must listen on the port after -port, or in its PORT environment variable"},
    {"a Godot server",
     100,
     is_godot,
     {THE_FILE, "--headless", "--", "--port=" PORT_WORD},
     "the game must listen on the port in OS.get_environment(\"PORT\"), or in --port"},
    {"a start script", 80, is_start_script, {THE_FILE}},
    {"a Node.js package", 75, is_node_package, {"npm", "start"}},
    {"a Linux program", 60, is_elf_program, {THE_FILE}},
    {"a .NET program", 55, is_dotnet, {"dotnet", THE_FILE}},
    {"a Java program", 55, is_jar, {"java", "-jar", THE_FILE}},
    {"a Godot pack",
     55,
     is_godot_pack,
     {"godot", "--headless", "--main-pack", THE_FILE},
     "the machine needs `godot`, and " USE_PORT_VARIABLE},
    {"a Python program", 50, is_python, {"python3", THE_FILE}},
    {"a Node.js program", 50, is_node_file, {"node", THE_FILE}},
    {"a script", 20, is_script, {THE_FILE}},
};

static int score(const struct candidate *file, const struct kind *kind, const char *app)
{
    static const char *const others[] = {"client", "crash",  "install", "setup",  "build",
                                         "test",   "update", "stop",    "deploy", NULL};

    int total = kind->rank;
    for (const char *at = file->path; *at != '\0'; at++)
        total += *at == '/' ? SCORE_PER_FOLDER : 0;
    total += strcasestr(file->name, "server") != NULL ? SCORE_SAYS_SERVER : 0;
    total += strcasecmp(file->name, app) == 0 ? SCORE_SAYS_APP : 0;
    return total + (name_has_any(file, others) ? SCORE_SAYS_OTHERWISE : 0);
}

static enum protocol guess_protocol(const struct buffer *contents)
{
    static const struct {
        const char *word;
        enum protocol protocol;
    } signs[] = {
        {"dgram", PROTOCOL_UDP},
        {"SOCK_DGRAM", PROTOCOL_UDP},
        {"UDPServer", PROTOCOL_UDP},
        {"datagram_endpoint", PROTOCOL_UDP},
        {"\"ws\"", PROTOCOL_WS},
        {"'ws'", PROTOCOL_WS},
        {"colyseus", PROTOCOL_WS},
        {"socket.io", PROTOCOL_WS},
        {"websockets", PROTOCOL_WS},
        {"express", PROTOCOL_HTTP},
        {"http.server", PROTOCOL_HTTP},
        {"node:http", PROTOCOL_HTTP},
        {"http.createServer", PROTOCOL_HTTP},
        {"createServer", PROTOCOL_TCP},
        {"SOCK_STREAM", PROTOCOL_TCP},
        {"TCPServer", PROTOCOL_TCP},
        {"start_server(", PROTOCOL_TCP},
        {".accept(", PROTOCOL_TCP},
    };

    /* A binary holds the words of every library in it. */
    bool is_text = strlen(contents->data) == contents->length;
    for (size_t i = 0; is_text && i < ARRAY_LENGTH(signs); i++) {
        if (mentions(contents, signs[i].word))
            return signs[i].protocol;
    }
    return PROTOCOL_UDP;
}

static void add_word(struct guess *guess, const char *word)
{
    guess->command[guess->word_count++] = word;
}

/* Runs the package's own file where that is all that `npm start` would do, since npm is slow to
 * start and may be missing. Appends that file to `contents`. */
static void skip_npm(struct guess *guess, struct candidate file, struct buffer *contents)
{
    struct error ignored;
    auto_json json_t *package = json_parse(contents->data, contents->length, &ignored);
    const char *start = json_get_string(json_object_get(package, "scripts"), "start", NULL);
    if (start != NULL && !text_starts_with(start, "node "))
        return;
    const char *path =
        start != NULL ? start + strlen("node ") : json_get_string(package, "main", "index.js");
    path += text_starts_with(path, "./") ? strlen("./") : 0;
    if (index_find(file.index, path, strlen(path)) == NULL)
        return;

    file.path = arena_string(file.arena, path);
    guess->command[0] = "node";
    guess->command[1] = arena_format(file.arena, THE_FILE "%s", path);
    read_start(contents, &file, SEARCHED_MAX_BYTES);
}

static void describe(struct guess *guess, const struct candidate *file, const struct kind *kind)
{
    guess->kind = kind->name;
    guess->path = file->path;
    guess->advice = kind->advice;
    for (size_t i = 0; i < ARRAY_LENGTH(kind->command) && kind->command[i] != NULL; i++) {
        const char *word = kind->command[i];
        add_word(guess, text_equal(word, THE_FILE)
                            ? arena_format(file->arena, THE_FILE "%s", file->path)
                            : word);
    }
    if (kind->advice != NULL)
        return;

    auto_buffer struct buffer contents = {0};
    read_start(&contents, file, SEARCHED_MAX_BYTES);
    if (is_node_package(file))
        skip_npm(guess, *file, &contents);
    guess->protocol = guess_protocol(&contents);
    if (!is_node_package(file) && !is_start_script(file) && mentions(&contents, "--port")) {
        add_word(guess, "--port");
        add_word(guess, PORT_WORD);
    } else {
        guess->advice = USE_PORT_VARIABLE ", or be given " PORT_WORD " in its command";
    }
}

static bool is_worth_a_look(const struct entry *entry)
{
    size_t depth = 0;
    for (const char *at = entry->path; *at != '\0'; at++)
        depth += *at == '/';
    return entry->kind == ENTRY_FILE && depth <= DEPTH_MAX && entry->path[0] != '.' &&
           strstr(entry->path, "node_modules/") == NULL;
}

static const char *foreign_system(const struct candidate *file)
{
    const char *dot = strrchr(file->name, '.');
    if (dot != NULL && strcasecmp(dot, ".exe") == 0)
        return "Windows";
    return strstr(file->path, ".app/Contents/MacOS/") != NULL ||
                   text_equal(file->magic, "\xcf\xfa\xed\xfe")
               ? "macOS"
               : NULL;
}

struct guess guess_command(struct arena *arena, const struct index *index, int folder_fd,
                           const char *app)
{
    struct guess guess = {0};
    struct candidate best = {0};
    const struct kind *best_kind = NULL;
    for (size_t i = 0; i < index->entry_count; i++) {
        const struct entry *entry = &index->entries[i];
        if (!is_worth_a_look(entry))
            continue;
        struct candidate file = {arena, index, folder_fd, entry->path, basename(entry->path)};
        auto_buffer struct buffer magic = {0};
        read_start(&magic, &file, MAGIC_BYTES);
        memcpy(file.magic, magic.data, magic.length);
        if (guess.foreign_system == NULL && (guess.foreign_system = foreign_system(&file)) != NULL)
            guess.foreign_path = file.path;

        const struct kind *kind = kinds;
        while (kind < kinds + ARRAY_LENGTH(kinds) && !kind->fits(&file))
            kind++;
        if (kind < kinds + ARRAY_LENGTH(kinds) &&
            (best_kind == NULL || score(&file, kind, app) > score(&best, best_kind, app))) {
            best = file;
            best_kind = kind;
        }
    }
    if (best_kind != NULL)
        describe(&guess, &best, best_kind);
    return guess;
}
