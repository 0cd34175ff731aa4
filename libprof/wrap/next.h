/* How we stand in for a function of libc's, and reach the definition that we hide. */
#ifndef LIBPROF_WRAP_NEXT_H
#define LIBPROF_WRAP_NEXT_H

#include <stddef.h>

/* Its C name differs from its symbol, so that libc's fortified and nonnull prototypes stay out. */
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
        static struct next next_##name __attribute__((section("prof_next"))) = {NULL, #name};      \
        (__typeof__(&(name)))(next_##name.function ?: next_find(&next_##name));                    \
    })

void *next_find(struct next *next);

/* Finds them all now, since dlsym is not safe in a signal handler, a section or a vfork child. */
void next_find_all(void);

#endif
