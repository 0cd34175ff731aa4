/* What each family of wrappers needs done when libprof-alloc starts. */
#ifndef LIBPROF_HEAP_WRAP_WRAPPERS_H
#define LIBPROF_HEAP_WRAP_WRAPPERS_H

/* Gives the allocator's own malloc. */
const void *malloc_find_next(void);

void new_find_next(void);

/* The mappings of the library that holds this address are the heap itself, and do not count. */
void mmap_ignore_library(const void *address);

#endif
