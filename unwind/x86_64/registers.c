#include "unwind/x86_64/registers.h"

enum {
    OPCODE_PUSH_RBP = 0x55,
    OPCODE_NOP = 0x90,
    OPCODE_RETURN_AND_POP = 0xc2,
    OPCODE_RETURN = 0xc3,
    OPCODE_CALL = 0xe8,
    OPCODE_INDIRECT = 0xff,
    DIRECT_CALL_SIZE = 5,
};

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    static const uint8_t slots[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
#pragma GCC unroll 17
    for (int number = 0; number < REGISTER_COUNT; number++)
        registers->value[number] = context->uc_mcontext.gregs[slots[number]];
    registers->known = REGISTERS_ALL;
}

_Static_assert(offsetof(struct registers, known) == 17 * 8, "as registers_of_caller has it");
_Static_assert((REGISTERS_PRESERVED | REGISTERS_OF_FRAME) == 0x1f0c8, "likewise");

__attribute__((naked)) void registers_of_caller(struct registers *registers __attribute__((unused)))
{
    __asm__("mov %rbx, 3*8(%rdi)\n"
            "mov %rbp, 6*8(%rdi)\n"
            "lea 8(%rsp), %rax\n"
            "mov %rax, 7*8(%rdi)\n"
            "mov %r12, 12*8(%rdi)\n"
            "mov %r13, 13*8(%rdi)\n"
            "mov %r14, 14*8(%rdi)\n"
            "mov %r15, 15*8(%rdi)\n"
            "mov (%rsp), %rax\n"
            "mov %rax, 16*8(%rdi)\n"
            "movl $0x1f0c8, 17*8(%rdi)\n"
            "ret");
}

/* The size of the `call *operand` at `code`, or 0 if it is something else. */
static size_t indirect_call_size(const uint8_t *code, size_t available)
{
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != OPCODE_INDIRECT || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    size_t size = 2;
    if (base == 4 && available > size)
        base = code[size++] & 7;
    else if (base == 4)
        return 0;
    return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

bool code_ends_in_call(struct bytes code)
{
    for (size_t size = 2; size <= code.size && size <= CALL_SIZE_MAX; size++)
        if (indirect_call_size(code.data + code.size - size, size) == size)
            return true;
    return code_call_target(code) != 0;
}

uintptr_t code_call_target(struct bytes code)
{
    const uint8_t *end = code.data + code.size;
    if (code.size < DIRECT_CALL_SIZE || end[-DIRECT_CALL_SIZE] != OPCODE_CALL)
        return 0;
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return (uintptr_t)end + distance;
}

/* runtime.goexit opens with a nop, after the int3 padding or the return of its neighbour. */
bool code_ends_goroutine(struct bytes code)
{
    const uint8_t *end = code.data + code.size;
    return code.size && end[-1] == OPCODE_NOP && (uintptr_t)end % 16 == 1;
}

static bool starts_with(struct bytes code, const char *instruction, size_t size)
{
    size_t same = 0;
    while (same < size && same < code.size && code.data[same] == (uint8_t)instruction[same])
        same++;
    return same == size;
}

static bool starts_with_mov_rsp_to_rbp(struct bytes code)
{
    return starts_with(code, "\x48\x89\xe5", 3) || starts_with(code, "\x48\x8b\xec", 3);
}

static struct bytes after(struct bytes code, size_t size)
{
    return bytes_of(code.data + size, code.size - size);
}

bool code_sets_frame_pointer(struct bytes code)
{
    for (; code.size; code = after(code, 1)) {
        bool is_lea = starts_with(code, "\x48\x8d\x6c\x24", 4) || /* lea N(%rsp), %rbp */
                      starts_with(code, "\x48\x8d\xac\x24", 4);
        if (is_lea || starts_with_mov_rsp_to_rbp(code))
            return true;
    }
    return false;
}

int code_return_slot(struct bytes code)
{
    if (starts_with(code, "\xf3\x0f\x1e\xfa", 4)) /* endbr64 */
        code = after(code, 4);
    if (!code.size)
        return -1;
    if (code.data[0] == OPCODE_RETURN || code.data[0] == OPCODE_RETURN_AND_POP)
        return 0;
    if (code.data[0] == OPCODE_PUSH_RBP && starts_with_mov_rsp_to_rbp(after(code, 1)))
        return 0;
    return starts_with_mov_rsp_to_rbp(code) ? WORD_SIZE : -1;
}

/* The rotations come full circle, so only valgrind sees a request here. Its ABI is fixed. */
static uintptr_t valgrind_request(uintptr_t request, uintptr_t argument)
{
    uintptr_t words[6] = {request, argument}, answer = 0;
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n"
                     "xchg %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
    return answer;
}

bool valgrind_is_running(void)
{
    return valgrind_request(0x1001, 0);
}

void valgrind_mute(bool mute)
{
    valgrind_request(0x1801, mute ? 1 : -1);
}
