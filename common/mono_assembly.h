/* Every Mono program runs as "mono" or "cli", so a process goes by the name of its assembly. */
#ifndef COMMON_MONO_ASSEMBLY_H
#define COMMON_MONO_ASSEMBLY_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static inline bool is_mono_launcher(const char *program)
{
    return !strcmp(program, "mono") || !strcmp(program, "cli") || !strcmp(program, "mono-sgen") ||
           !strcmp(program, "mono-boehm");
}

/*
 * The assembly's file name, or NULL. `arguments` are as in /proc/PID/cmdline, and arguments[size]
 * must be zero.
 */
static inline const char *mono_assembly_in(const char *arguments, size_t size)
{
    for (const char *word = arguments; word < arguments + size; word += strlen(word) + 1) {
        const char *dot = strrchr(word, '.'), *slash = strrchr(word, '/');
        if (*word != '-' && dot && (!strcasecmp(dot, ".exe") || !strcasecmp(dot, ".dll")))
            return slash ? slash + 1 : word;
    }
    return NULL;
}

#endif
