#include "matcher/api/exposition.h"

void exposition_gauge(struct exposition *exposition, const char *name, const char *help)
{
    exposition->name = name;
    buffer_format(exposition->out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void append_escaped(struct buffer *out, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '\n')
            buffer_append_text(out, "\\n");
        else if (*text == '"' || *text == '\\')
            buffer_format(out, "\\%c", *text);
        else
            buffer_append_char(out, *text);
    }
}

void exposition_sample(struct exposition *exposition, const char *const *labels, double value)
{
    struct buffer *out = exposition->out;
    buffer_format(out, "%s{", exposition->name);
    for (size_t i = 0; labels[i] != NULL; i += 2) {
        buffer_format(out, "%s%s=\"", i == 0 ? "" : ",", labels[i]);
        append_escaped(out, labels[i + 1]);
        buffer_append_char(out, '"');
    }
    buffer_format(out, "} %.15g\n", value);
}
