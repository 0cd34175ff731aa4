/* Runs the input as a seccomp filter over libprof's system calls. */
#include "common/array.h"
#include "libprof/seccomp_filter.h"
#include "tests/fuzz/target.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>

static bool is_harmless_return(struct sock_filter step)
{
    uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;
    return step.code == (BPF_RET | BPF_K) &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
            action == SECCOMP_RET_ERRNO);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sock_fprog program = {.len = size / sizeof *program.filter};
    if (!program.len)
        return 0;
    size = program.len * sizeof *program.filter;
    program.filter = memcpy(allocated(malloc(size)), data, size);
    seccomp_filter_spares_us((uintptr_t)&program);

    /* With no harmless way out, no filter spares us. */
    for (size_t i = 0; i < program.len; i++) {
        if (is_harmless_return(program.filter[i]))
            program.filter[i].k = SECCOMP_RET_TRAP;
    }
    assert(!seccomp_filter_spares_us((uintptr_t)&program));
    free(program.filter);
    return 0;
}
