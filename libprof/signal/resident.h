/* The modules that can never be unloaded, and so need no checking. Signal-safe once noted. */
#ifndef LIBPROF_SIGNAL_RESIDENT_H
#define LIBPROF_SIGNAL_RESIDENT_H

#include "libprof/signal/image.h"

enum resident_kind {
    RESIDENT_PROGRAM,
    RESIDENT_LIBC,
    RESIDENT_LIBPROF,
    RESIDENT_VDSO,
    RESIDENT_LOADER,
    RESIDENT_COUNT
};

struct residents {
    struct bytes code[RESIDENT_COUNT];
    uintptr_t context_exit; /* where a function started by makecontext returns to */
    struct image images[RESIDENT_COUNT];
};

/* Written by modules_init, before any walk. */
extern struct residents residents;

static inline bool resident_holds(enum resident_kind kind, uintptr_t address)
{
    return address - (uintptr_t)residents.code[kind].data < residents.code[kind].size;
}

#endif
