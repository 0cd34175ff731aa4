/* Reads the input as Mono's machine code for aarch64, whichever processor this runs on. */
#include "libprof/mono/frame_rules.h"
#include "tests/fuzz/target.h"

#define TRAMPOLINE_SIZE_MAX 1024

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct frame_rules rules;
    frame_rules_derive(&rules, data, size);
    assert(rules.count >= 1 && rules.count <= FRAME_RULES_MAX && rules.items[0].offset == 0);
    for (size_t i = 1; i < rules.count; i++)
        assert(rules.items[i - 1].offset <= rules.items[i].offset && rules.items[i].offset <= size);
    shared_trampoline_of(data, size);
    assert(plt_entry_size(data, size) <= size);
    if (size >= TRAMPOLINE_SIZE_MAX)
        assert(shared_trampoline_size(data) <= TRAMPOLINE_SIZE_MAX);
    return 0;
}
