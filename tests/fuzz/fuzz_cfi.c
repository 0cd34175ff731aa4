/*
 * Finds, parses, runs and applies call frame information. An input is an offset into a function,
 * the offset of its entry, and then .eh_frame_hdr followed by .eh_frame.
 */
#include "tests/fuzz/target.h"
#include "unwind/cfi_step.h"

#define STACK_START  0x10000
#define TABLES_START 0x7000000

/* The input stands in for the stack too. */
static bool read_stack(void *memory, uintptr_t address, uintptr_t *word)
{
    struct cursor stack = cursor_over(*(struct bytes *)memory);
    cursor_take(&stack, address - STACK_START);
    *word = cursor_fixed(&stack, sizeof *word);
    return !stack.failed;
}

static void step(const struct cfi *cfi, struct bytes stack, uint32_t known)
{
    struct registers registers = {.known = known}, caller;
    for (int number = 0; number < REGISTER_COUNT; number++)
        registers.value[number] = STACK_START + number * WORD_SIZE;
    if (cfi_step(cfi, &(struct cfi_frame){&registers, read_stack, &stack}, &caller) == CFI_OK)
        assert((caller.known & REGISTERS_OF_FRAME) == REGISTERS_OF_FRAME);
}

/* The cache relies on a row holding for all of the range that it claims. */
static void check_row_holds_at(const struct cfi *cfi, uintptr_t pc)
{
    static struct cfi again;
    again.fde = cfi->fde;
    assert(cfi_run(&again, pc));
    assert(memcmp(&again.row, &cfi->row, sizeof again.row) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct cfi cfi;
    struct cursor input = cursor_over(bytes_of(data, size));
    uintptr_t offset = cursor_fixed(&input, 2), entry = cursor_fixed(&input, 2);
    uintptr_t start = TABLES_START;
    struct view tables = {start, input.left, input.at};

    eh_frame_parse(tables, eh_frame_search(eh_frame_header_rows(tables), start - offset), &cfi.fde);
    if (!eh_frame_parse(tables, start + entry, &cfi.fde))
        return 0;
    uintptr_t pc = cfi.fde.start + offset;
    if (!cfi_run(&cfi, pc))
        return 0;
    assert(cfi.row_start <= pc && pc < cfi.row_end);
    check_row_holds_at(&cfi, cfi.row_start);
    check_row_holds_at(&cfi, cfi.row_end - 1);
    step(&cfi, bytes_of(input.at, input.left), REGISTERS_ALL);
    step(&cfi, bytes_of(input.at, input.left), REGISTERS_OF_FRAME);
    return 0;
}
