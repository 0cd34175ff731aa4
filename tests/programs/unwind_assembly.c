/* unwind_assembly NAME: spends its time in that piece of hand-written code, called from `caller`.
 */
#include "burn.h"

#include <string.h>

#define FUNCTION(name, body)                                                                       \
    void name(long count);                                                                         \
    __asm__(".text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body   \
            ".size " #name ", . - " #name "\n")

#ifdef __x86_64__
#include "unwind_assembly_x86_64.h"
#else
#include "unwind_assembly_aarch64.h"
#endif

#define CALL_IF_NAMED(function)                                                                    \
    if (!strcmp(name, #function))                                                                  \
    function(1000000)

__attribute__((noinline)) void litter(int depth)
{
    if (depth)
        litter(depth - 1);
    __asm__ volatile("");
}

__attribute__((noinline)) void caller(const char *name)
{
    litter(40);
    CALL_IF_NAMED(pushes);
    CALL_IF_NAMED(leaves_fp_alone);
    CALL_IF_NAMED(realigns_by_register);
    CALL_IF_NAMED(realigns_by_slot);
    CALL_IF_NAMED(only_jumps_by_register);
    void (*volatile through_pointer)(long) = spins_then_jumps;
    if (!strcmp(name, "spins_then_jumps"))
        through_pointer(1000000);
    CALL_IF_NAMED(calls_more);
    CALL_IF_NAMED(has_wrong_cfi);
    CALL_IF_NAMED(has_cfa_in_scratch);
    CALL_IF_NAMED(has_return_address_in_scratch);
    CALL_IF_NAMED(has_cfa_by_arithmetic);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    while (argc == 2 && thread_seconds() < 0.1)
        caller(argv[1]);
}
