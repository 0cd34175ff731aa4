/* The state that the parts of the unwinder share. Its users need only walk.h. */
#ifndef UNWIND_WALKER_H
#define UNWIND_WALKER_H

#include "unwind/address_space.h"
#include "unwind/cfi.h"
#include "unwind/emulator.h"

#define WALK_MODULES_KEPT 4

/* The state of one walk. */
struct walk {
    uint32_t confirmed_depth; /* later frames' return addresses follow no call */
    uint32_t guessed_depth;   /* of the last confirmed frame that had no rule */
    uint32_t stack_switches;
    bool was_interrupted;  /* this frame is at an instruction, not at a return address */
    bool has_left_handler; /* the last step was by step_over_signal */
    bool has_guessed;
    bool lacks_register; /* the last rule needed a register whose value is not known */
    uint32_t modules_met;
    struct module_span modules[WALK_MODULES_KEPT]; /* from here on, nothing needs clearing */
    struct address_space *space;
    struct view stack;
    struct registers registers; /* after a walk, those of the frame where it ended */
};

/* The rule last used at a place on the stack. It serves again if the same frame is found there. */
struct recent_rule {
    uint64_t frame;
    int16_t frame_size; /* a larger frame takes the slow path */
    int16_t saved_fp;
    int16_t saved_pc;
    bool is_by_fp;
};

#define RECENT_RULE_COUNT 512

/* Room for one walk at a time. It starts as all zeros, and serves one rule cache. */
struct walker {
    struct walk walk;
    struct recent_rule recent_rules[RECENT_RULE_COUNT];
    struct registers caller;
    struct registers before_guess;
    struct cfi cfi;
    struct emulator emulator;
    uint32_t repeated_searches; /* see recover.c */
};

static inline bool walk_knows(const struct walk *walk, int number)
{
    return walk->registers.known & REGISTER_BIT(number);
}

static inline bool walk_read_word(struct walk *walk, uintptr_t address, uintptr_t *word)
{
    return space_read_word(walk->space, &walk->stack, address, word);
}

#endif
