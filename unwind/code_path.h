/* Finds a way through a function's machine code, without running it. */
#ifndef UNWIND_CODE_PATH_H
#define UNWIND_CODE_PATH_H

#include "unwind/address_space.h"
#include "unwind/instruction.h"

#define PATH_FORKS_MAX     512
#define PATH_DEAD_ENDS_MAX 6

/* A branch or a jump that the search has met. */
struct fork {
    int32_t offset; /* from the start of the path */
    bool is_taken;
    bool has_other_way; /* that is still to be tried */
};

/* Where a path ends: at `address`, or if that is 0, at any instruction with this flow. */
struct goal {
    uintptr_t address;
    enum flow flow;
    struct address_range callees; /* unless empty, a call must lead into this */
};

struct code_path {
    struct address_space *space;
    struct view code; /* the last that was read */
    uintptr_t start;
    struct goal goal;
    uintptr_t dead_ends[PATH_DEAD_ENDS_MAX]; /* where calls that never return would return to */
    uint32_t dead_end_count;
    uint32_t fork_count;
    struct fork forks[PATH_FORKS_MAX];
};

/* Call this before the others in each walk, since code can be unmapped between walks. */
static inline void code_path_init(struct code_path *path, struct address_space *space)
{
    path->space = space;
    path->code = (struct view){0};
}

void code_path_decode(struct code_path *path, uintptr_t address, struct instruction *instruction);

bool code_path_is_at_goal(struct code_path *path, uintptr_t address,
                          const struct instruction *instruction);

/* Looks for a path from `start` to `goal`, and gives up after `budget` instructions. */
bool code_path_find(struct code_path *path, uintptr_t start, struct goal goal, uint32_t budget);

/* Where the path that was found goes from the instruction at `address`. */
uintptr_t code_path_next(const struct code_path *path, uintptr_t address,
                         const struct instruction *instruction);

/*
 * Whether the code runs straight into a trap or an idle loop, as it does after the call in a
 * thread's outermost frame.
 */
bool code_path_stops(struct code_path *path, uintptr_t start);

/* Where a call to `address` ends up, if that is a stub of the PLT; else `address`. */
uintptr_t code_path_through_stub(struct code_path *path, uintptr_t address);

#endif
