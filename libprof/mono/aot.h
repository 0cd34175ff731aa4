/*
 * Finds the code in an ahead-of-time image that Mono runs but never reports: the image's table of
 * jumps (its PLT), and small methods that others call directly. Both are reached from the calls in
 * the methods that it does report, so the cost follows what runs and not the size of the image.
 */
#ifndef LIBPROF_MONO_AOT_H
#define LIBPROF_MONO_AOT_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* Whether the address is in a loaded ELF file. */
bool aot_contains(const void *address);

/*
 * Names the PLT, and calls `found` for each method not seen before that this code calls directly.
 */
void aot_follow_calls(const uint8_t *code, size_t size, void (*found)(MonoJitInfo *callee));

#endif
