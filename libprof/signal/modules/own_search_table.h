/* Keeps the search table that we make for a module with no .eh_frame_hdr. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OWN_SEARCH_TABLE_H
#define LIBPROF_SIGNAL_OWN_SEARCH_TABLE_H

#include "libprof/signal/modules/module_file.h"
#include "unwind/search_table.h"

/* It starts as all zeros, and is never freed. */
struct own_search_table {
    _Atomic bool is_made;
    _Atomic size_t size;
    _Atomic(const uint8_t *) rows; /* stays NULL if the module has no .eh_frame either */
};

/* Sets the image's `search_table`. The first call makes it, from the module's file. */
void own_search_table_get(struct own_search_table *table, const struct module_file *file,
                          struct image *image);

#endif
