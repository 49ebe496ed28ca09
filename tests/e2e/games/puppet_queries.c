/* The server's side of SQP and A2S_INFO. Each challenge is good for one query. */
#include "puppet.h"

#include <string.h>

#define PUT(reply, literal) fwrite(literal, 1, sizeof(literal) - 1, reply)

static void put_challenge(struct puppet *puppet, FILE *reply)
{
    puppet->challenge = puppet->challenge * 31 + 0x01020304;
    fwrite(&puppet->challenge, sizeof puppet->challenge, 1, reply);
}

static bool has_challenge(const struct puppet *puppet, const char *bytes)
{
    return memcmp(bytes, &puppet->challenge, sizeof puppet->challenge) == 0;
}

void sqp_answer(struct puppet *puppet, const char *request, size_t length, FILE *reply)
{
    if (length == 5 && memcmp(request, "\0\0\0\0\0", length) == 0) {
        putc(0, reply);
        put_challenge(puppet, reply);
    } else if (length == 8 && request[0] == 1 && has_challenge(puppet, request + 1) &&
               memcmp(request + 5, "\0\1\1", 3) == 0) {
        fwrite(request, 1, 7, reply);     /* type, challenge, version */
        PUT(reply, "\0\0\0\22\0\0\0\16"); /* packet 0 of 0, its length, the chunk's length */
        putc(puppet->player_count >> 8, reply);
        putc(puppet->player_count, reply);
        PUT(reply, "\4\0\1n\1t\1b\1m\0\0"); /* most players, name, type, build, map, port */
    }
}

void a2s_answer(struct puppet *puppet, const char *request, size_t length, FILE *reply)
{
    static const char info[] = "\xff\xff\xff\xffTSource Engine Query";
    if (length < sizeof info || memcmp(request, info, sizeof info) != 0)
        return;
    PUT(reply, "\xff\xff\xff\xff");
    if (length != sizeof info + sizeof puppet->challenge ||
        !has_challenge(puppet, request + sizeof info)) {
        putc('A', reply);
        put_challenge(puppet, reply);
        return;
    }
    PUT(reply, "I\21puppet\0dust\0folder\0game\0\0\0"); /* version, four names, the app's id */
    putc(puppet->player_count + puppet->bot_count, reply);
    putc(64, reply);
    putc(puppet->bot_count, reply);
    PUT(reply, "dl\0\0v1\0"); /* dedicated, Linux, public, no VAC, the game's version */
}
