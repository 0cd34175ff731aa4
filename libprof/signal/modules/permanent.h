/* The modules that can never be unloaded, and so need no checking. Signal-safe once noted. */
#ifndef LIBPROF_SIGNAL_MODULES_PERMANENT_H
#define LIBPROF_SIGNAL_MODULES_PERMANENT_H

#include "unwind/image.h"

/* These come first, and then the libraries that the program was linked with. */
enum permanent_kind {
    PERMANENT_PROGRAM,
    PERMANENT_LIBC,
    PERMANENT_LIBPROF,
    PERMANENT_VDSO,
    PERMANENT_LOADER,
    PERMANENT_KINDS
};

/* Any more are checked in each walk, as libraries from dlopen are. */
#define PERMANENT_MAX 24

/* What every walk reads of a permanent module. */
struct permanent_module {
    struct address_range code;
    uintptr_t start;
    uint32_t size;
    _Atomic uint32_t id; /* 0 until a walk meets it */
};

struct permanent_modules {
    uintptr_t context_exit; /* where a function started by makecontext returns to */
    unsigned count;
    struct permanent_module modules[PERMANENT_MAX];
    struct image images[PERMANENT_MAX];
};

/* Written by modules_init, before any walk. */
extern struct permanent_modules permanent;

static inline bool permanent_holds(unsigned index, uintptr_t address)
{
    return address_range_holds(permanent.modules[index].code, address);
}

#endif
