/* unwind_junk KIND: spins where no caller can be found, among words that look like callers. */
#include "burn.h"

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STACK_WORDS 8192
#define NEAR_WORDS  512
#define MAP_SIZE    (STACK_WORDS * sizeof(uintptr_t) + getpagesize())
#define SPINS       5000000

/*
 * Each switches to the stack and frame pointer that it is given, and counts down there. The first
 * has no call frame information, and that of the others takes the switch to be a call. The way back
 * is scrambled, so that reading the code does not find it either.
 */
typedef void spinner(uintptr_t *sp, uintptr_t fp, long count);
spinner spin_bare, spin_by_sp, spin_by_fp;

#ifdef __x86_64__
#define SWITCH   "mov %rsp, %r8\n not %r8\n mov %rbp, %r9\n mov %rdi, %rsp\n mov %rsi, %rbp\n"
#define SPIN     "1: dec %rdx\n jnz 1b\n mov %r9, %rbp\n not %r8\n mov %r8, %rsp\n ret\n"
#define FP_RULES ".cfi_def_cfa rbp, 16\n.cfi_offset rbp, -16\n"
#else
#define SWITCH                                                                                     \
    "mov x8, sp\n mvn x8, x8\n mov x9, x29\n mov sp, x0\n mov x29, x1\n"                           \
    "mvn x10, x30\n ldr x30, [sp]\n"
#define SPIN                                                                                       \
    "1: subs x2, x2, #1\n b.ne 1b\n mov x29, x9\n mvn x8, x8\n mov sp, x8\n"                       \
    "mvn x30, x10\n ret\n"
#define FP_RULES ".cfi_def_cfa x29, 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
#endif

#define SPINNER(name, begin, rule, end)                                                            \
    ".globl " name "\n.type " name ", @function\n" name ":\n" begin SWITCH rule SPIN end           \
    ".size " name ", . - " name "\n"

__asm__(".text\n" SPINNER("spin_bare", "", "", ""));
__asm__(".text\n" SPINNER("spin_by_sp", ".cfi_startproc\n", "", ".cfi_endproc\n"));
__asm__(".text\n" SPINNER("spin_by_fp", ".cfi_startproc\n", FP_RULES, ".cfi_endproc\n"));

__attribute__((noinline)) void decoy(void)
{
    __asm__ volatile(".rept 64\n nop\n .endr");
}

static uintptr_t junk_word(const uintptr_t *stack)
{
    switch (random() % 6) {
    case 0:
        return (uintptr_t)decoy + random() % 64;
    case 1:
        return (uintptr_t)(stack + random() % STACK_WORDS);
    case 2:
        return (uintptr_t)&stdout;
    case 3:
        return -(uintptr_t)(random() % 16);
    case 4:
        return random() % 16;
    default:
        return (uintptr_t)random() << 33 ^ random();
    }
}

/* The page after it cannot be read. */
static uintptr_t *map_junk_stack(void)
{
    uintptr_t *stack =
        mmap(NULL, MAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        err(1, "mmap");
    for (int index = 0; index < STACK_WORDS; index++)
        stack[index] = junk_word(stack);
    mprotect(stack + STACK_WORDS, getpagesize(), PROT_NONE);
    return stack;
}

static uintptr_t frame_pointer(const char *kind, uintptr_t *stack, uintptr_t *sp)
{
    if (!strcmp(kind, "cycle")) {
        sp[2] = (uintptr_t)(sp + 4);
        sp[4] = (uintptr_t)(sp + 2);
        return sp[4];
    }
    if (!strcmp(kind, "guard"))
        return (uintptr_t)(stack + STACK_WORDS - random() % 2);
    return junk_word(stack);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    spinner *const spinners[] = {spin_bare, spin_by_sp, spin_by_fp};
    for (int round = 0; thread_seconds() < 0.4; round++) {
        uintptr_t *stack = map_junk_stack();
        uintptr_t *sp = stack + STACK_WORDS - 8 - 2 * (random() % NEAR_WORDS);
        spinners[round % 3](sp, frame_pointer(argv[1], stack, sp), SPINS);
        munmap(stack, MAP_SIZE);
    }
    puts("done");
}
