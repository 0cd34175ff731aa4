#include "unwind/rules.h"

#include "unwind/search_table.h"

/*
 * On Arm, the CFI of glibc's lazy binding leaves out what the PLT has pushed. It shows that by a
 * return address above the frame, which then ends just past that address.
 */
static void take_in_return_address(struct cfi *cfi)
{
    struct cfi_row *row = &cfi->row;
    struct cfi_rule link = cfi_return_rule(cfi);
    if (link.how != CFI_AT_OFFSET || link.operand != WORD_SIZE || row->cfa.how != CFI_IN_REGISTER ||
        row->cfa.operand != REGISTER_SP)
        return;
    row->cfa_offset += 2 * WORD_SIZE;
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (row->registers[number].how == CFI_AT_OFFSET)
            row->registers[number].operand -= 2u * WORD_SIZE;
}

static bool run_cfi(struct cfi *cfi, const struct image *image, uintptr_t address)
{
    uintptr_t entry = eh_frame_search(search_table_of(image), address);
    if (!entry || !eh_frame_parse(image_segment_at(image, entry, PF_R), entry, &cfi->fde) ||
        !cfi_run(cfi, address))
        return false;
    if (HAS_LINK_REGISTER && !cfi->fde.is_signal_frame)
        take_in_return_address(cfi);
    return true;
}

bool cfi_for_address(struct address_space *space, struct cfi *cfi, uintptr_t address)
{
    struct image image;
    return space->find_image(space, address, &image) && run_cfi(cfi, &image, address);
}

static bool is_kept_or_saved(struct cfi_rule rule)
{
    return rule.how == CFI_SAME || (rule.how == CFI_AT_OFFSET && rule.operand);
}

static bool is_usual(const struct cfi *cfi)
{
    const struct cfi_row *row = &cfi->row;
    return row->cfa.how == CFI_IN_REGISTER &&
           (row->cfa.operand == REGISTER_SP || row->cfa.operand == REGISTER_FP) &&
           row->cfa_offset >= CALL_PUSH_SIZE && row->registers[REGISTER_SP].how == CFI_SAME &&
           cfi->fde.return_register == REGISTER_LINK && is_kept_or_saved(cfi_return_rule(cfi)) &&
           is_kept_or_saved(row->registers[REGISTER_FP]);
}

union rule rule_from_row(const struct cfi *cfi)
{
    const struct cfi_row *row = &cfi->row;
    if (cfi->fde.is_signal_frame)
        return (union rule){.kind = RULE_SIGNAL};
    if (cfi_return_rule(cfi).how == CFI_UNDEFINED)
        return (union rule){.kind = RULE_OUTERMOST};
    union rule rule =
        rule_make(row->cfa.operand == REGISTER_SP ? RULE_SP : RULE_FP, row->cfa_offset,
                  row->registers[REGISTER_FP].operand, cfi_return_rule(cfi).operand);
    return is_usual(cfi) && rule_is_plain(rule) ? rule : (union rule){.kind = RULE_CFI};
}

/* Code that is mapped only for execution gets the benefit of the doubt. */
static bool ends_call(const struct image *image, uintptr_t address)
{
    struct view code = image_segment_at(image, address, PF_R | PF_X);
    return !view_covers(code, address, 1) ||
           code_ends_in_call(bytes_of(code.data, address + 1 - code.start));
}

union rule rule_from_module(struct address_space *space, struct cfi *cfi, uintptr_t address)
{
    struct image image;
    union rule rule = {.kind = RULE_NONE};
    bool has_headers = space->find_image(space, address, &image);
    if (has_headers && !image_segment_at(&image, address, PF_X).size)
        rule.kind = RULE_NOT_CODE;
    else if (has_headers && run_cfi(cfi, &image, address))
        rule = rule_from_row(cfi);

    if (rule.kind == RULE_NONE || rule.kind == RULE_NOT_CODE)
        cfi->row_start = cfi->row_end = address;
    /* A signal trampoline or a coroutine's root is returned to, though no call precedes it. */
    if (has_headers && rule.kind != RULE_NOT_CODE)
        rule.is_return_site =
            rule.kind == RULE_SIGNAL || rule.kind == RULE_OUTERMOST || ends_call(&image, address);
    return rule;
}
