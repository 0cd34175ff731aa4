/* The names of the kernel's functions. A thread of its own reads them, which takes some 70 ms. */
#ifndef DECODER_OUTSIDE_KALLSYMS_H
#define DECODER_OUTSIDE_KALLSYMS_H

#include "common/array.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct kernel_function {
    uint64_t address;
    uint32_t name; /* an offset in the names */
    uint32_t id;   /* for the caller to fill in; 0 at first */
};

/* Starts as all zeros. */
struct kallsyms {
    bool is_asked_for;
    bool has_reader;
    pthread_t reader;
    _Atomic bool is_read;
    ARRAY(struct kernel_function) functions; /* none if kernel.kptr_restrict hides addresses */
    ARRAY(char) names;
};

/* The first call starts the reading. With `waits` it is always true. */
bool kallsyms_ready(struct kallsyms *symbols, bool waits);

/* NULL if the address is in no function. */
struct kernel_function *kallsyms_find(const struct kallsyms *symbols, uint64_t address);

static inline const char *kallsyms_name(const struct kallsyms *symbols,
                                        const struct kernel_function *function)
{
    return symbols->names.items + function->name;
}

void kallsyms_free(struct kallsyms *symbols);

#endif
