#include "unwind/processor.h"

enum {
    OPCODE_PUSH_RBP = 0x55,
    OPCODE_RETURN_AND_POP = 0xc2,
    OPCODE_RETURN = 0xc3,
    OPCODE_CALL = 0xe8,
    OPCODE_INDIRECT = 0xff,
    DIRECT_CALL_SIZE = 5,
};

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

static bool ends_in_direct_call(struct bytes code)
{
    return code.size >= DIRECT_CALL_SIZE && code.data[code.size - DIRECT_CALL_SIZE] == OPCODE_CALL;
}

bool code_ends_in_call(struct bytes code)
{
    for (size_t size = 2; size <= code.size && size <= CALL_SIZE_MAX; size++)
        if (indirect_call_size(code.data + code.size - size, size) == size)
            return true;
    return ends_in_direct_call(code);
}

uintptr_t code_call_target(struct bytes code, uintptr_t return_address)
{
    const uint8_t *end = code.data + code.size;
    if (!ends_in_direct_call(code))
        return 0;
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return return_address + distance;
}

static bool starts_with(struct bytes code, const char *instruction, size_t size)
{
    size_t same = 0;
    while (same < size && same < code.size && code.data[same] == (uint8_t)instruction[same])
        same++;
    return same == size;
}

bool code_returns_from_signal(struct bytes code)
{
    /* mov $SYS_rt_sigreturn, %rax or %eax; syscall */
    return starts_with(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
           starts_with(code, "\xb8\x0f\0\0\0\x0f\x05", 7);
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
