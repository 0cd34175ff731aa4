#include "decoder/symbols/names.h"

#include "common/array.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* Longer names stay mangled. The demangler's stack grows with the first, and its time with the
 * second, which back references can make exponential. */
#define MANGLED_LENGTH_MAX   8192
#define DEMANGLED_LENGTH_MAX 65536

static bool is_clone_word(const char *word, size_t length)
{
    static const char *const words[] = {"cold",   "part",       "isra",       "constprop",
                                        "clone",  "lto_priv",   "localalias", "llvm",
                                        "__uniq", "specialized"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strlen(words[i]) == length && !memcmp(words[i], word, length))
            return true;
    }
    return false;
}

static size_t length_before_clone_suffix(const char *name, size_t length)
{
    for (size_t dot = 1; dot < length; dot++) {
        if (name[dot] == '.' && is_clone_word(name + dot + 1, strcspn(name + dot + 1, ".@")))
            return dot;
    }
    return length;
}

static size_t length_without(const char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    return length > cut && !strcmp(name + length - cut, suffix) ? length - cut : length;
}

char *name_undecorated(const char *symbol, bool go)
{
    if (go)
        return allocated(strndup(symbol, length_without(symbol, ".abi0")));
    if (!strncmp(symbol, "__GI_", strlen("__GI_")) && symbol[strlen("__GI_")])
        symbol += strlen("__GI_");
    size_t length = strcspn(symbol, "@") ?: strlen(symbol);
    return allocated(strndup(symbol, length_before_clone_suffix(symbol, length)));
}

struct output {
    char text[DEMANGLED_LENGTH_MAX];
    size_t length;
    jmp_buf too_long;
};

static void append(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    if (length > sizeof output->text - output->length)
        longjmp(output->too_long, 1);
    memcpy(output->text + output->length, piece, length);
    output->length += length;
}

char *name_demangled(const char *symbol)
{
    if (symbol[0] != '_' || strlen(symbol) > MANGLED_LENGTH_MAX)
        return NULL;
    struct output output;
    if (setjmp(output.too_long))
        return NULL;

    /* Rust goes first, since its older names are valid C++ too. */
    output.length = 0;
    if (!rust_demangle_callback(symbol, DMGL_NO_OPTS, append, &output)) {
        /* libiberty's own limit refuses all names over 1,024 bytes, which templates often pass. */
        int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
        output.length = 0;
        if (!cplus_demangle_v3_callback(symbol, options, append, &output))
            return NULL;
    }
    return output.length ? allocated(strndup(output.text, output.length)) : NULL;
}
