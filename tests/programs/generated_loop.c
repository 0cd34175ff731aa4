/*
 * Runs a loop that it generated, and prints its pid. With a FORMAT it writes a perf map: each %1$
 * in that is the loop's address, and each %2$ its size.
 *
 * Usage: generated_loop [FORMAT]
 */
#include "burn.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
/* push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret */
static const unsigned char count_down[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                           0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
/* stp x29, x30, [sp, #-16]!; mov x29, sp; again: subs x0, x0, #1; b.ne again; ldp; ret */
static const unsigned count_down[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

int main(int argc, char **argv)
{
    void *code = mmap(NULL, sizeof count_down, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    __builtin___clear_cache(code, (char *)code + sizeof count_down);
    printf("%d\n", getpid());
    if (argc > 1) {
        char path[32];
        snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        FILE *map = fopen(path, "w");
        fprintf(map, argv[1], (unsigned long)code, sizeof count_down);
        fclose(map);
    }
    while (thread_seconds() < 0.1)
        ((void (*)(long))code)(1000000);
    return 0;
}
