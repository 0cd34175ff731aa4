/* unwind_fiber ROOT: works in a coroutine whose stack begins as some library's would. */
#include "burn.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define STACK_WORDS 16384

/* Each starts `body` on the stack at `top`. None has CFI. */
void start_by_jump(uintptr_t *top, void (*body)(void));
void start_by_call(uintptr_t *top, void (*body)(void));
extern char finish[];
#ifdef __x86_64__
__asm__(".text\n"
        "start_by_jump: mov %rdi, %rsp\n jmp *%rsi\n"
        "finish: xor %edi, %edi\n call _exit@PLT\n hlt\n"
        "start_by_call: lea 8(%rdi), %rsp\n call *%rsi\n ud2\n");
#else
__asm__(".text\n"
        "start_by_jump: ldr x30, [x0], #8\n mov sp, x0\n mov x29, #0\n mov x16, x1\n br x16\n"
        ".globl finish\n finish: mov x0, #0\n bl _exit\n brk #0\n"
        "start_by_call: add sp, x0, #8\n mov x29, #0\n blr x1\n brk #0\n");
#endif

__attribute__((noinline)) void leaf(void)
{
    BURN(0.1);
}

void body(void)
{
    leaf();
    exit(0);
}

static void complain(void)
{
    abort();
}

int main(int argc, char **argv)
{
    static _Alignas(16) uintptr_t stack[STACK_WORDS];
    uintptr_t *top = &stack[STACK_WORDS - 1];
    const char *root = argc == 2 ? argv[1] : "";
    *top = !strcmp(root, "exit-stub")  ? (uintptr_t)finish
           : !strcmp(root, "function") ? (uintptr_t)complain
           : !strcmp(root, "poison")   ? UINT64_C(0xdeaddeaddeaddead)
           : !strcmp(root, "junk")     ? (uintptr_t)&argc
                                       : 0;
    (strcmp(root, "call") ? start_by_jump : start_by_call)(top, body);
}
