/* What a fuzz target defines, and how it reports a wrong result. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

/* Called for each input, which is in an allocation of just its size. It returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
