/* "instance bool [app] Shop.Cart`1[System.Int64]::Add(class [mscorlib]System.Type,!0&)[Tier]" */
#include "decoder/naming/dotnet_names.h"

#include "common/array.h"

#include <string.h>

#define PUNCTUATION "<>()[],&*+/` "

typedef ARRAY(char) text_buffer;

static void insert(text_buffer *buffer, size_t position, const char *text, size_t length)
{
    ARRAY_EXTEND(buffer, length);
    char *at = buffer->items + position;
    memmove(at + length, at, buffer->count - length - position);
    memcpy(at, text, length);
}

static void append(text_buffer *buffer, const char *text)
{
    insert(buffer, buffer->count, text, strlen(text));
}

static bool equals(const char *word, size_t length, const char *text)
{
    return strlen(text) == length && !memcmp(word, text, length);
}

static const char *respelled(const char *word, size_t length)
{
    /* IL's word, the class, and C#'s word. */
    static const char *const words[][3] = {
        {"int8", "System.SByte", "sbyte"},
        {"uint8", "System.Byte", "byte"},
        {"int16", "System.Int16", "short"},
        {"uint16", "System.UInt16", "ushort"},
        {"int32", "System.Int32", "int"},
        {"uint32", "System.UInt32", "uint"},
        {"int64", "System.Int64", "long"},
        {"uint64", "System.UInt64", "ulong"},
        {"float32", "System.Single", "float"},
        {"float64", "System.Double", "double"},
        {"bool", "System.Boolean", "bool"},
        {"char", "System.Char", "char"},
        {"!0", "System.__Canon", "T"},
        {"class", "valuetype", ""},
        {"native", "native", "n"}, /* "native int" is nint */
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (equals(word, length, words[i][0]) || equals(word, length, words[i][1]))
            return words[i][2];
    }
    return NULL;
}

/* A type among arguments or parameters, without its namespace. "!!1" is a type parameter. */
static void append_short(text_buffer *name, const char *word, size_t length)
{
    bool of_method = length > 2 && !strncmp(word, "!!", 2);
    const char *spelling = respelled(word + of_method, length - of_method);
    const char *dot = memrchr(word, '.', length);
    const char *start = dot ? dot + 1 : *word == '!' ? word + 1 + of_method : word;
    append(name, spelling ?: *word == '!' ? "T" : "");
    if (!spelling)
        insert(name, name->count, start, word + length - start);
}

/* Square brackets hold the rank of an array, an assembly before a type, or a type's arguments. */
static const char *append_bracket(text_buffer *name, const char *at, int *depth)
{
    size_t rank = strspn(at + 1, "0.,");
    if (at[1 + rank] == ']') {
        append(name, memchr(at, ',', 1 + rank) ? "[,]" : "[]");
        return at + rank + 2;
    }
    if (at[-1] == ' ')
        return at + strcspn(at, "]") + (strchr(at, ']') != NULL);
    append(name, "<");
    ++*depth;
    return at + 1;
}

static void append_mark(text_buffer *name, char mark)
{
    if (mark == ',')
        append(name, ", ");
    else if (mark == '+' || mark == '/') /* before a nested type */
        append(name, ".");
    else
        insert(name, name->count, mark == ']' ? ">" : &mark, 1);
}

static void append_types(text_buffer *name, const char *at, const char *end)
{
    size_t parameter = name->count;
    for (int depth = 0; at < end;) {
        size_t length = strcspn(at, PUNCTUATION);
        length = length < (size_t)(end - at) ? length : (size_t)(end - at);
        if (length && depth)
            append_short(name, at, length);
        else if (length)
            insert(name, name->count, at, length);
        if (length || *at == '[') {
            at = length ? at + length : append_bracket(name, at, &depth);
            continue;
        }
        char mark = *at++;
        depth += (mark == '<' || mark == '(') - (depth && strchr(">)]", mark));
        if (mark == '`')
            at += strspn(at, "0123456789");
        else if (mark == '&')
            insert(name, parameter, "ref ", strlen("ref "));
        else if (mark != ' ')
            append_mark(name, mark);
        if (depth == 1 && (mark == '(' || mark == ','))
            parameter = name->count;
    }
}

/* The assembly is the first pair of brackets with a space on each side. */
static struct bytes find_assembly(const char *text)
{
    for (const char *at = text; (at = strstr(at, " [")); at++) {
        size_t length = strcspn(at + 2, "[]");
        if (length && !strncmp(at + 2 + length, "] ", 2))
            return bytes_of(at + 2, length);
    }
    return (struct bytes){0};
}

bool dotnet_method_parse(const char *text, struct dotnet_method *method)
{
    struct bytes assembly = find_assembly(text);
    const char *type = assembly.size ? (const char *)assembly.data + assembly.size + 2 : "";
    const char *own = strstr(type, "::");
    const char *parameters = own ? strchr(own, '(') : NULL;
    const char *last = parameters ? strrchr(parameters, ')') : NULL;
    if (!last)
        return false;
    text_buffer name = {0};
    append_types(&name, type, own);
    append(&name, ".");
    insert(&name, name.count, own + 2, parameters - own - 2);
    append_types(&name, parameters, last + 1);
    ARRAY_PUSH(&name, '\0');

    const char *result = text + (strncmp(text, "instance ", 9) ? 0 : strlen("instance "));
    const char *result_end = (const char *)assembly.data - 2;
    *method =
        (struct dotnet_method){name.items, assembly, bytes_of(text, last + 1 - text),
                               bytes_of(result, result < result_end ? result_end - result : 0)};
    return true;
}
