/* Asks the dynamic loader which module holds an address, without its lock. Signal-safe. */
#ifndef LIBPROF_SIGNAL_LOADER_H
#define LIBPROF_SIGNAL_LOADER_H

#include "unwind/image.h"

#include <dlfcn.h>

/* glibc's _dl_find_object, which it has had since 2.35; or NULL. */
extern void *loader_find_object;

/* Not for a handler. */
static inline void loader_init(void)
{
    loader_find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
    if (!loader_find_object)
        dlerror(); /* the program must not find our error */
}

/*
 * Fills in all but the program headers. `gap` is a range that holds no module, which this may set
 * to spare later calls a search.
 */
bool loader_find(uintptr_t address, struct address_range *gap, struct image *image);

/* Call this whenever a library may have been loaded. It touches the gap only if that is in use. */
static inline void loader_forget_gap(struct address_range *gap)
{
    if (!loader_find_object)
        gap->size = 0;
}

/* Finds the program headers from the ELF header at the image's start. False if there is none. */
bool loader_read_headers(struct image *image);

#endif
