#include "unwind/instruction.h"
#include "unwind/processor.h"

#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0               0xd4000001

static struct instruction last_of(struct bytes code, uintptr_t end)
{
    struct instruction last = {.flow = FLOW_UNKNOWN};
    if (code.size >= INSTRUCTION_SIZE)
        instruction_decode(bytes_of(code.data + code.size - INSTRUCTION_SIZE, INSTRUCTION_SIZE),
                           end - INSTRUCTION_SIZE, &last);
    return last;
}

bool code_ends_in_call(struct bytes code)
{
    return last_of(code, 0).flow == FLOW_CALL;
}

uintptr_t code_call_target(struct bytes code, uintptr_t return_address)
{
    struct instruction last = last_of(code, return_address);
    return last.flow == FLOW_CALL ? last.target : 0;
}

bool code_returns_from_signal(struct bytes code)
{
    struct cursor words = cursor_over(code);
    uint32_t first = cursor_fixed(&words, INSTRUCTION_SIZE);
    return first == MOV_X8_RT_SIGRETURN && cursor_fixed(&words, INSTRUCTION_SIZE) == SVC_0;
}

/* Any move of the stack pointer counts, since the caller is then no longer found from x30 alone. */
bool code_sets_frame_pointer(struct bytes code)
{
    for (size_t size = INSTRUCTION_SIZE; size <= code.size; size += INSTRUCTION_SIZE) {
        struct instruction instruction = last_of(bytes_of(code.data, size), 0);
        for (unsigned index = 0; index < instruction.effect_count; index++)
            if (instruction.effects[index].subject == REGISTER_SP)
                return true;
    }
    return false;
}

int code_return_slot(struct bytes code)
{
    return last_of(code, 0).flow == FLOW_RETURN ? 0 : -1;
}
