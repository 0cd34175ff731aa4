/* Runs generated code of two loops, said to be two lines of a file. Prints what each took. */
#include "burn.h"

#include <prof.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define ROUNDS 1000000

#ifdef __x86_64__
/* dec edi; jnz back; dec esi; jnz back; ret */
static const unsigned char loops[] = {0xff, 0xcf, 0x75, 0xfc, 0xff, 0xce, 0x75, 0xfc, 0xc3};
#define SECOND_LOOP 4
#define FRAME_SIZE  8
#else
/* subs w0, w0, #1; b.ne back; subs w1, w1, #1; b.ne back; ret */
static const unsigned loops[] = {0x71000400, 0x54ffffe1, 0x71000421, 0x54ffffe1, 0xd65f03c0};
#define SECOND_LOOP 8
#define FRAME_SIZE  0
#endif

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
    void *memory = mmap(NULL, sizeof loops, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, loops, sizeof loops);
    __builtin___clear_cache(memory, (char *)memory + sizeof loops);
    struct prof_code code = {
        .size = sizeof code,
        .start = memory,
        .length = sizeof loops,
        .name = "get script:1",
        .file = argv[argc - 1],
        .rules = &(struct prof_frame_rule){0, PROF_FRAME_SP, FRAME_SIZE, 0},
        .rule_count = 1,
        .lines = (struct prof_line[]){{0, 1}, {SECOND_LOOP, 2}},
        .line_count = 2,
    };
    if (prof_code_add(&code))
        return 1;
    printf("%f\n", spend(0.3, (counting *)memory, ROUNDS, 1));
    printf("%f\n", spend(0.1, (counting *)memory, 1, ROUNDS));
    return 0;
}
