#include "unwind/lost_link.h"

#include "unwind/guess.h"
#include "unwind/rules.h"
#include "unwind/stack_search.h"

static uintptr_t find_link(struct walker *walker, const struct registers *leaf)
{
    uintptr_t pc = leaf->value[REGISTER_PC];
    struct address_range entries = {pc - LEAF_SIZE_MAX, LEAF_SIZE_MAX + 1};
    if (cfi_for_address(walker->walk.space, &walker->cfi, pc))
        entries = (struct address_range){walker->cfi.fde.start, 1};
    walker->walk.registers = *leaf;
    walker->walk.has_guessed = true;
    code_path_init(&walker->emulator.path, walker->walk.space);
    return search_for_link(walker, entries);
}

uintptr_t walk_stack_finding_link(struct walker *walker, const struct walk_request *request,
                                  struct stack_trace *trace)
{
    walk_stack(walker, request, trace);
    if (!HAS_LINK_REGISTER || request->registers.known & REGISTER_BIT(REGISTER_LINK) ||
        trace->depth != 1 || trace->end == WALK_COMPLETE)
        return 0;
    struct walk_request again = *request;
    uintptr_t link = again.registers.value[REGISTER_LINK] = find_link(walker, &request->registers);
    if (!link)
        return 0;
    again.registers.known |= REGISTER_BIT(REGISTER_LINK);
    walk_stack(walker, &again, trace);
    /* The search may have met a stale word, and the callers of that seldom lead to a root. */
    if (trace->end == WALK_BAD_FRAME) {
        walk_stack(walker, request, trace);
        return 0;
    }
    return link;
}
