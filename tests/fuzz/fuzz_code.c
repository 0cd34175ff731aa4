/* Infers frame rules from machine code. The input is the code, and a walk starts at its first byte.
 */
#include "tests/fuzz/target.h"
#include "unwind/infer.h"

#define CODE_START 0x7000000

static struct view code;

static bool read_code(struct address_space *space, struct view *view, uintptr_t address,
                      size_t size)
{
    (void)space;
    if (view_covers(code, address, size))
        *view = code;
    return view_covers(code, address, size);
}

static void check(union rule rule)
{
    assert(!rule_is_plain(rule) || rule.frame_size >= CALL_PUSH_SIZE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct emulator emulator;
    struct address_space space = {.read = read_code};
    code = (struct view){CODE_START, size, data};
    code_path_init(&emulator.path, &space);

    struct instruction first;
    code_path_decode(&emulator.path, CODE_START, &first);
    assert(first.flow == FLOW_UNKNOWN || (first.size && first.size <= size));
    check(infer_from_return(&emulator, CODE_START, INFER_BUDGET, false));
    check(infer_from_return(&emulator, CODE_START, INFER_BUDGET, true));
    check(infer_from_tail_call(&emulator, CODE_START));
    check(infer_from_entry(&emulator, CODE_START, (struct goal){.address = CODE_START + size / 2}));
    code_path_stops(&emulator.path, CODE_START);
    code_path_through_stub(&emulator.path, CODE_START);
    return 0;
}
