/*
 * All that the unwinder knows of the process that it walks: its memory, its modules, and the code
 * that its runtimes have made. Embed this in a struct of your own to give the callbacks more state.
 */
#ifndef UNWIND_ADDRESS_SPACE_H
#define UNWIND_ADDRESS_SPACE_H

#include "format/record.h"
#include "unwind/image.h"
#include "unwind/rule_cache.h"

/* Where a module lies at present. */
struct module_span {
    uintptr_t start;
    uint32_t size;
    /* From 1 to RULE_CACHE_ID_MAX, and never used for another file under the same rule cache. With
     * 0, the module's rules are not cached and its frames are bare addresses. */
    uint32_t id;
};

/* A frame has 32 bits for its offset, so code further in is left as bare addresses. */
static inline struct module_span module_span_of(const struct image *image, uint32_t id)
{
    return (struct module_span){image->start, image->size < UINT32_MAX ? image->size : UINT32_MAX,
                                id};
}

static inline bool module_span_holds(struct module_span span, uintptr_t address)
{
    return address - span.start < span.size;
}

/* What is known of one address of code. */
struct code_site {
    uint64_t frame; /* as a sample has it; see format/record.h */
    union rule rule;
};

static inline bool site_is_in_module(struct code_site site)
{
    return frame_id(site.frame) - 1 < RULE_CACHE_ID_MAX;
}

struct address_space {
    /*
     * Makes `view` cover these bytes, or returns false and leaves it alone. On entry `view` is
     * empty, or is an earlier view of the same walk, which may be extended. Bytes stay valid until
     * the walk ends.
     */
    bool (*read)(struct address_space *space, struct view *view, uintptr_t address, size_t size);

    /*
     * The module that holds `address`, or all zeros. With `is_guess`, the address may be a stale
     * word of the stack, so the module may be in the middle of being unloaded.
     */
    struct module_span (*find_module)(struct address_space *space, uintptr_t address,
                                      bool is_guess);

    /* Describes the module that holds `address`. Called only when no cached rule will serve. */
    bool (*find_image)(struct address_space *space, uintptr_t address, struct image *image);

    /*
     * Looks up code that a runtime has described. The walk asks this before it looks for a module.
     * If `site->frame` is 0, the runtime gives only the rule and the module names the frame. Both
     * callbacks are NULL if the process has no such code.
     */
    bool (*find_runtime_code)(struct address_space *space, uintptr_t address,
                              struct code_site *site);
    bool (*has_runtime_code)(struct address_space *space, struct module_span module);

    struct rule_cache *rules;
    uintptr_t initial_sp;   /* the stack pointer that the process began with; 0 if unknown */
    uintptr_t context_exit; /* where a function started by makecontext returns to; or 0 */
};

/* Reads a word through `view`, which is moved or extended if need be. */
static inline bool space_read_word(struct address_space *space, struct view *view,
                                   uintptr_t address, uintptr_t *word)
{
    if (!view_covers(*view, address, sizeof *word) &&
        !space->read(space, view, address, sizeof *word))
        return false;
    *word = view_word(*view, address);
    return true;
}

/* Whether the main thread's stack has no room for a caller above this stack pointer. */
static inline bool space_is_at_entry(const struct address_space *space, uintptr_t sp)
{
    return space->initial_sp &&
           space->initial_sp + WORD_SIZE - sp <= WORD_SIZE + ENTRY_FRAME_SIZE_MAX;
}

#endif
