#include "libprof/mono/names.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#define PUNCTUATION "<>()[],&*/` "

struct span {
    const char *start;
    const char *end;
};

static const char *const respellings[][2] = {
    {"single", "float"},  {"int16", "short"},     {"uint16", "ushort"},
    {"intptr", "IntPtr"}, {"uintptr", "UIntPtr"},
};

static struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static bool skip_prefix(struct span *span, const char *prefix)
{
    size_t size = strlen(prefix);
    bool present = (size_t)(span->end - span->start) >= size && !memcmp(span->start, prefix, size);
    span->start += present ? size : 0;
    return present;
}

static bool equals(struct span span, const char *text)
{
    return skip_prefix(&span, text) && span.start == span.end;
}

static void insert(struct name *name, size_t position, struct span span)
{
    size_t size = MIN((size_t)(span.end - span.start), sizeof name->text - 1 - name->size);
    memmove(name->text + position + size, name->text + position, name->size - position);
    memcpy(name->text + position, span.start, size);
    name->size += size;
    name->text[name->size] = '\0';
}

static void append(struct name *name, struct span span)
{
    insert(name, name->size, span);
}

static void append_word(struct name *name, struct span word, bool keep_namespace)
{
    for (size_t i = 0; i < sizeof respellings / sizeof *respellings; i++)
        if (equals(word, respellings[i][0]))
            word = span_of(respellings[i][1]);
    const char *dot = memrchr(word.start, '.', word.end - word.start);
    if (dot && !keep_namespace)
        word.start = dot + 1;
    /* Code that all reference types share calls its parameter T_REF. */
    if (!keep_namespace && word.end - word.start > 4 && !memcmp(word.end - 4, "_REF", 4))
        word.end -= 4;
    append(name, word);
}

/* A type, or a bracketed list of them. */
static void append_types(struct name *name, struct span types)
{
    int depth = 0;
    size_t parameter = name->size;
    for (const char *at = types.start; at < types.end;) {
        size_t word_size = MIN(strcspn(at, PUNCTUATION), (size_t)(types.end - at));
        if (word_size) {
            append_word(name, (struct span){at, at + word_size}, depth == 0);
            at += word_size;
            continue;
        }
        char mark = *at++;
        depth += (strchr("<([", mark) != NULL) - (strchr(">)]", mark) != NULL);
        if (mark == '`')
            at += strspn(at, "0123456789");
        else if (mark == '/')
            append(name, span_of("."));
        else if (mark == '&')
            insert(name, parameter, span_of("ref "));
        else if (mark == ',')
            append(name, span_of(*at == ',' || *at == ']' ? "," : ", "));
        else if (mark != ' ')
            append(name, (struct span){at - 1, at});
        if (depth == 1 && (mark == '(' || mark == ','))
            parameter = name->size;
    }
}

void name_type(struct name *name, const char *full_name)
{
    name->text[name->size = 0] = '\0';
    append_types(name, span_of(full_name));
}

void name_method(struct name *name, const char *full_name, const char *own_name)
{
    name->text[name->size = 0] = '\0';
    struct span rest = span_of(full_name), wrapper = {0};
    if (strstr(full_name, ") ") && skip_prefix(&rest, "(wrapper ")) {
        wrapper = (struct span){rest.start, strstr(rest.start, ") ")};
        rest.start = wrapper.end + 2;
    }

    struct span type = {rest.start, strchrnul(rest.start, ':')};
    rest.start = type.end;
    if (!skip_prefix(&rest, ":") || !skip_prefix(&rest, own_name)) {
        append(name, span_of(full_name));
        return;
    }
    /* Mono files a wrapper that belongs to no class under object. */
    if (!wrapper.start || !equals(type, "object")) {
        append_types(name, type);
        append(name, span_of("."));
    }
    struct span own = span_of(own_name);
    skip_prefix(&own, "__icall_wrapper_");
    append(name, own);
    append_types(name, rest);
    if (wrapper.start) {
        append(name, span_of(" ["));
        append(name, wrapper);
        append(name, span_of("]"));
    }
}
