/* Spends its time in the kernel: first in system calls, then in page faults. */
#include "burn.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SECONDS 0.5
#define SIZE    (32 << 20)

static char buffer[1 << 16];

__attribute__((noinline, used)) static void calling(void)
{
    for (double start = thread_seconds(); thread_seconds() - start < SECONDS;)
        if (syscall(SYS_getrandom, buffer, sizeof buffer, 0) < 0) /* libc's may stay in the vDSO */
            return;
}

__attribute__((noinline, used)) static void faulting(char *memory)
{
    for (size_t i = 0; i < SIZE; i += 4096)
        ((volatile char *)memory)[i] = 1;
}

int main(void)
{
    calling();
    char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, SIZE, MADV_NOHUGEPAGE);
    for (double start = thread_seconds(); thread_seconds() - start < SECONDS;) {
        faulting(memory);
        madvise(memory, SIZE, MADV_DONTNEED);
    }
    return 0;
}
