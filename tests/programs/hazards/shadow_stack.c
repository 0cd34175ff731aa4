/*
 * Linked to a scenario with --wrap=main, runs it with a shadow stack. It asks the kernel itself,
 * since Debian's glibc never does. Such a glibc cannot make a long jump or a vfork under one.
 */
#include "scenario.h"

#include <sys/syscall.h>

#define ARCH_SHSTK_ENABLE 0x5001
#define ARCH_SHSTK_SHSTK  1

int __real_main(int argc, char **argv);

/* The shadow stack starts empty, so no function that is running at that moment can return. */
int __wrap_main(int argc, char **argv)
{
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(ARCH_SHSTK_ENABLE), "S"(ARCH_SHSTK_SHSTK)
                     : "rcx", "r11", "memory");
    CHECK(result == 0);
    exit(__real_main(argc, argv));
}
