/* How we stand in for a function of libc's, and reach the definition that we hide. */
#ifndef LIBPROF_NEXT_H
#define LIBPROF_NEXT_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Defines the exported symbol `name`. In C the function is wrapped_NAME, so that libc's fortified
 * and nonnull prototypes do not apply to it.
 */
#define WRAPPER(type, name, ...)                                                                   \
    __attribute__((visibility("default"))) type wrapped_##name(__VA_ARGS__) __asm__(#name);        \
    type wrapped_##name(__VA_ARGS__)

struct next {
    void *_Atomic function;
    const char *name;
};

/* The next definition in the search order: libc's, or another library's wrapper. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        struct next *next_entry = NEXT_ENTRY(name);                                                \
        (__typeof__(&(name)))(next_entry->function ?: next_find(next_entry));                      \
    })

/* The same, but NULL before next_find_all, for a caller that must not call dlsym. */
#define NEXT_IF_FOUND(name) ((__typeof__(&(name)))NEXT_ENTRY(name)->function)

#define NEXT_ENTRY(name)                                                                           \
    ({                                                                                             \
        static struct next next_##name __attribute__((section("prof_next"))) = {NULL, #name};      \
        &next_##name;                                                                              \
    })

void *next_find(struct next *next);

/* Finds them all now, since dlsym is not safe in a signal handler, a section or a vfork child. */
void next_find_all(void);

/* Whether the program's calls of libc reach our wrappers. It calls sigaction to find out. */
bool next_wrappers_are_reached(void);

/* The wrapper of sigaction calls this, which is how next_wrappers_are_reached finds out. */
void next_note_reached(void);

#endif
