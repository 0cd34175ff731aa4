/* The modules that can never be unloaded, and so need no checking. Signal-safe once noted. */
#ifndef LIBPROF_SIGNAL_RESIDENT_H
#define LIBPROF_SIGNAL_RESIDENT_H

#include "libprof/signal/modules/image.h"

/* These come first, and then the libraries that the program was linked with. */
enum resident_kind {
    RESIDENT_PROGRAM,
    RESIDENT_LIBC,
    RESIDENT_LIBPROF,
    RESIDENT_VDSO,
    RESIDENT_LOADER,
    RESIDENT_KINDS
};

/* Any more are checked in each walk, as libraries from dlopen are. */
#define RESIDENTS_MAX 24

/* What every walk reads of one. */
struct resident {
    struct bytes code;
    uintptr_t start;
    uint32_t size;
    _Atomic uint32_t id; /* 0 until a walk meets it */
};

struct residents {
    uintptr_t context_exit; /* where a function started by makecontext returns to */
    unsigned count;
    struct resident modules[RESIDENTS_MAX];
    struct image images[RESIDENTS_MAX];
};

/* Written by modules_init, before any walk. */
extern struct residents residents;

static inline bool resident_holds(unsigned index, uintptr_t address)
{
    struct bytes code = residents.modules[index].code;
    return address - (uintptr_t)code.data < code.size;
}

#endif
