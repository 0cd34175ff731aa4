/*
 * Follows sampled objects until they are collected. Each has a weak handle, which keeps nothing
 * alive. An object is live once it has survived a collection, or if it was born in the old heap.
 */
#ifndef LIBPROF_MONO_SURVIVORS_H
#define LIBPROF_MONO_SURVIVORS_H

#include "libprof/companion.h"

#include <mono/metadata/object.h>

void survivors_watch(void);

/* Charges a sampled object to the caller's stack. `block` lacks only its key. */
void survivors_add(MonoObject *object, struct prof_block block);

#endif
