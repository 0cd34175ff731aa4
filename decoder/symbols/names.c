#include "decoder/symbols/names.h"

#include "common/array.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/*
 * Longer names stay mangled. The demangler's stack grows with the mangled length. Its time grows
 * with the demangled length, which back references can make exponential.
 */
#define MANGLED_LENGTH_MAX   8192
#define DEMANGLED_LENGTH_MAX 65536
/* D's demangler cannot be stopped, so its back references are counted beforehand. */
#define D_REFERENCES_MAX 32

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

char *name_undecorated(const char *symbol, enum symbol_dialect dialect)
{
    if (dialect == DIALECT_GO)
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

static char *demangled_cpp_or_rust(const char *symbol)
{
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

static bool is_d(const char *symbol)
{
    return !strncmp(symbol, "_D", 2) &&
           (isdigit((unsigned char)symbol[2]) || !strcmp(symbol, "_Dmain"));
}

static char *demangled_d(const char *symbol)
{
    size_t references = 0;
    for (const char *at = symbol; *at; at++)
        references += *at == 'Q';
    return references > D_REFERENCES_MAX ? NULL : dlang_demangle(symbol, DMGL_PARAMS);
}

/* libiberty puts a name that is not Ada's in angle brackets. */
static char *demangled_ada(const char *symbol)
{
    char *name = ada_demangle(symbol, DMGL_NO_OPTS);
    if (name[0] != '<' && strcmp(name, symbol) != 0)
        return name;
    free(name);
    return NULL;
}

bool name_is_mangled(const char *symbol)
{
    return !strncmp(symbol, "_Z", 2) || !strncmp(symbol, "_R", 2) || is_d(symbol);
}

char *name_demangled(const char *symbol, enum symbol_dialect dialect)
{
    if (strlen(symbol) > MANGLED_LENGTH_MAX)
        return NULL;
    if (is_d(symbol))
        return demangled_d(symbol);
    char *name = symbol[0] == '_' ? demangled_cpp_or_rust(symbol) : NULL;
    return !name && dialect == DIALECT_ADA ? demangled_ada(symbol) : name;
}

char *name_shown(const char *symbol, enum symbol_dialect dialect)
{
    char *plain = name_undecorated(symbol, dialect), *demangled = name_demangled(plain, dialect);
    if (demangled)
        free(plain);
    return demangled ?: plain;
}
