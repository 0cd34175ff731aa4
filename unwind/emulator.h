/*
 * Works out what a path through machine code does to the registers, in terms of their values at
 * its start. For a path to a return, that is what CFI would have said.
 */
#ifndef UNWIND_EMULATOR_H
#define UNWIND_EMULATOR_H

#include "unwind/code_path.h"

#define FORMULA_LOADS_MAX   2
#define EMULATED_STORES_MAX 16

/*
 * A value in terms of the registers at the start of the path. With no load it is base + offsets[0].
 * With one it is *(base + offsets[0]) + offsets[1], and so on.
 */
struct formula {
    uint16_t base; /* from REGISTER_COUNT on, each stands for some value that is not known */
    uint16_t loads;
    int32_t offsets[FORMULA_LOADS_MAX + 1];
};

struct emulator {
    struct code_path path;
    struct formula registers[REGISTER_COUNT];
    /* The call on the path with the highest stack pointer; the last one, if several tie. */
    uintptr_t shallowest_call; /* its return address, or 0 */
    struct formula sp_at_call;
    uintptr_t last; /* the address of the last instruction that was followed */
    uint16_t next_unknown;
    uint16_t store_count;
    struct {
        struct formula address, value;
    } stores[EMULATED_STORES_MAX];
};

/* Finds a path as code_path_find does, and leaves in `registers` what they hold at its end. */
bool emulate(struct emulator *emulator, uintptr_t start, struct goal goal, uint32_t budget);

/* Where on the stack the path saved a register, from the stack pointer at its start; or 0. */
int32_t emulator_saved_at(const struct emulator *emulator, unsigned number);

/* Whether this is a register plus offsets[0]. */
static inline bool formula_is_sum(const struct formula *formula, unsigned base)
{
    return formula->base == base && !formula->loads;
}

/* Whether this is the word at a register plus offsets[0]. */
static inline bool formula_is_slot(const struct formula *formula, unsigned base)
{
    return formula->base == base && formula->loads == 1 && !formula->offsets[1];
}

#endif
