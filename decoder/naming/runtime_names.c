#include "decoder/naming/runtime_names.h"

#include "decoder/naming/csharp_names.h"
#include "decoder/naming/dotnet_names.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool matches_any(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0))
        patterns++;
    return *patterns;
}

/* The agent ends the name of each with its kind in brackets. A dynamic method is the program's. */
static bool is_mono_wrapper(const char *name)
{
    static const char *const kinds[] = {
        "trampoline", "*-to-managed", "managed-to-native", "runtime-invoke", "delegate-*",
        "remoting-*", "xdomain-*",    "cominterop*",       "synchronized",   "alloc",
        "castclass",  "*isinst",      "write-barrier",     "stelemref",      "unbox",
        "ldfld*",     "stfld",        "unknown",           "other",          NULL};
    const char *bracket = strrchr(name, '[');
    char kind[32] = "";
    size_t length = bracket && bracket > name && bracket[-1] == ' ' ? strlen(bracket) : 0;
    if (length > 2 && length < sizeof kind && bracket[length - 1] == ']')
        memcpy(kind, bracket + 1, length - 2);
    return *kind && matches_any(kinds, kind);
}

static enum location_role role_in_perf_map(const char *name)
{
    static const char *const interpreters[] = {"Interpreter", "Builtin:InterpreterEntryTrampoline",
                                               NULL};
    static const char *const stubs[] = {/* .NET */ "stub *<*>",
                                        "stub<*",
                                        "*::IL_STUB_*",
                                        /* V8 */ "Builtin:*",
                                        "BytecodeHandler:*",
                                        "Stub:*",
                                        "Handler:*",
                                        /* Java */ "StubRoutines*",
                                        "I2C/C2I adapters*",
                                        "?table stub*",
                                        "?table chunks",
                                        "[A-Z]*[a-z]Blob",
                                        "_*_Java",
                                        "*[ _]stub",
                                        "g1_*_slow",
                                        NULL};
    return matches_any(interpreters, name) ? ROLE_ANONYMOUS
           : matches_any(stubs, name)      ? ROLE_NATIVE
                                           : ROLE_MANAGED;
}

/* A state machine's MoveNext returns nothing for an async method, and a bool for an iterator. */
static enum machine_kind kind_by_result(struct bytes result)
{
    return result.size == strlen("void") && !memcmp(result.data, "void", result.size)
               ? MACHINE_ASYNC
               : MACHINE_ITERATOR;
}

struct runtime_name runtime_name_read(struct string_pool *strings, const char *name,
                                      const char *module)
{
    bool from_map = !strcmp(module, PERF_MAP_MODULE);
    struct runtime_name read = {name, name, module, ROLE_MANAGED};
    if (from_map)
        read.role = role_in_perf_map(name);
    else if (is_mono_wrapper(name))
        read.role = ROLE_NATIVE;

    enum machine_kind kind = MACHINE_UNKNOWN;
    struct dotnet_method method;
    if (from_map && dotnet_method_parse(name, &method)) {
        read.name = string_pool_text(strings, method.name);
        read.recorded = string_pool_bytes(strings, method.signature);
        read.module = string_pool_bytes(strings, method.assembly);
        kind = kind_by_result(method.result);
        free(method.name);
    }
    char *source = strstr(read.name, ".<") ? csharp_source_name(read.name, kind) : NULL;
    if (source)
        read.name = string_pool_text(strings, source);
    free(source);
    return read;
}
