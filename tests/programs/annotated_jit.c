/* Runs generated code of two loops, said to be two lines of a file. Prints what each took. */
#include "burn.h"

#include <prof.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define ROUNDS 1000000

typedef void counting(int first_rounds, int second_rounds);

static double spend(double seconds, counting *count, int first_rounds, int second_rounds)
{
    double start = thread_seconds();
    while (thread_seconds() - start < seconds)
        count(first_rounds, second_rounds);
    return thread_seconds() - start;
}

int main(int argc, char **argv)
{
    static const unsigned char loops[] = {
        0xff, 0xcf, 0x75, 0xfc, /* dec edi; jnz back */
        0xff, 0xce, 0x75, 0xfc, /* dec esi; jnz back */
        0xc3,
    };
    void *memory = mmap(NULL, sizeof loops, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, loops, sizeof loops);
    struct prof_code code = {
        .size = sizeof code,
        .start = memory,
        .length = sizeof loops,
        .name = "get script:1",
        .file = argv[argc - 1],
        .rules = &(struct prof_frame_rule){0, PROF_FRAME_SP, 8, 0},
        .rule_count = 1,
        .lines = (struct prof_line[]){{0, 1}, {4, 2}},
        .line_count = 2,
    };
    if (prof_code_add(&code))
        return 1;
    printf("%f\n", spend(0.3, (counting *)memory, ROUNDS, 1));
    printf("%f\n", spend(0.1, (counting *)memory, 1, ROUNDS));
    return 0;
}
