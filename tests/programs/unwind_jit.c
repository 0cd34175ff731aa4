/*
 * unwind_jit HOW: calls `leaf` through generated code that keeps no frame pointer, and prints what
 * glibc's backtrace sees there. It also builds as a plugin, whose `main` a host can call.
 */
#include "burn.h"

#include <execinfo.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

void __register_frame(void *table);
void __deregister_frame(void *table);

typedef void generated(void (*callee)(void));

#ifdef __x86_64__
/* sub $8, %rsp; call *%rdi; add $8, %rsp; ret. So are the trampolines of `python -X perf`. */
static const char trampoline[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";

/* sub $24, %rsp; call *%rdi; push $24; pop %rax; add %rax, %rsp; ret. Only a table explains this.
 */
static const char opaque[] = "\x48\x83\xec\x18\xff\xd7\x6a\x18\x58\x48\x01\xc4\xc3";

#define COMMON_RULES 16, 0x0c, 7, 8, 0x90, 1
#define OWN_RULES    0x44, 0x0e, 32, 0x48, 0x0e, 8
#else
/* str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret */
static const uint32_t trampoline[] = {0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0};

/* str x30, [sp, #-32]!; blr x0; ldr x30, [sp]; mov x1, #32; add sp, sp, x1; ret */
static const uint32_t opaque[] = {0xf81e0ffe, 0xd63f0000, 0xf94003fe,
                                  0xd2800401, 0x8b2163ff, 0xd65f03c0};

#define COMMON_RULES 30, 0x0c, 31, 0
#define OWN_RULES    0x44, 0x0e, 32, 0x9e, 4, 0x50, 0x0e, 0
#endif

static struct __attribute__((packed, aligned(8))) {
    uint32_t common_size, common_id;
    uint8_t common[16];
    uint32_t size, distance;
    uintptr_t start, length;
    uint8_t instructions[8];
    uint32_t end;
} table = {
    .common_size = 20,
    .common = {1, 0, 1, 0x78, COMMON_RULES},
    .size = 28,
    .distance = 28,
    .length = sizeof opaque,
    .instructions = {OWN_RULES},
};

__attribute__((noinline)) void leaf(void)
{
    void *frames[32];
    printf("%d\n", backtrace(frames, 32));
    BURN(0.1);
}

__attribute__((noinline)) void run_generated(void *code)
{
    ((generated *)code)(leaf);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    const char *how = argc == 2 ? argv[1] : "";
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, opaque, sizeof opaque);
    table.start = (uintptr_t)code;
    __register_frame(&table);
    if (!strcmp(how, "replaced")) {
        __deregister_frame(&table);
        memcpy(code, trampoline, sizeof trampoline);
    }
    __builtin___clear_cache(code, code + sizeof opaque);
    run_generated(code);
    return 0;
}
