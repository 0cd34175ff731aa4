#include "unwind/code_path.h"

#include <sys/param.h>

#define STOP_INSTRUCTIONS_MAX 12

void code_path_decode(struct code_path *path, uintptr_t address, struct instruction *instruction)
{
    /* The last instruction of a mapping may be shorter than the longest one. */
    struct address_space *space = path->space;
    if (!view_covers(path->code, address, INSTRUCTION_SIZE_MAX) &&
        !space->read(space, &path->code, address, INSTRUCTION_SIZE_MAX) &&
        !view_covers(path->code, address, 1))
        space->read(space, &path->code, address, 1);
    struct view rest = view_from(path->code, address);
    instruction_decode(bytes_of(rest.data, MIN(rest.size, INSTRUCTION_SIZE_MAX)), address,
                       instruction);
}

static const struct fork *fork_at(const struct code_path *path, uintptr_t address)
{
    for (uint32_t index = 0; index < path->fork_count; index++)
        if (path->start + path->forks[index].offset == address)
            return &path->forks[index];
    return NULL;
}

uintptr_t code_path_next(const struct code_path *path, uintptr_t address,
                         const struct instruction *instruction)
{
    bool is_fork = instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
    const struct fork *fork = is_fork ? fork_at(path, address) : NULL;
    return fork && fork->is_taken ? instruction->target : address + instruction->size;
}

static bool is_call(struct code_path *path, uintptr_t address)
{
    struct instruction instruction;
    code_path_decode(path, address, &instruction);
    return instruction.flow == FLOW_CALL;
}

/*
 * Takes a branch first if it leads forward without passing the goal. A fork that was met before is
 * a dead end.
 */
static bool enter_fork(struct code_path *path, uintptr_t address,
                       const struct instruction *instruction)
{
    intptr_t offset = address - path->start;
    if (offset != (int32_t)offset || path->fork_count == PATH_FORKS_MAX || fork_at(path, address))
        return false;
    bool is_branch = instruction->flow == FLOW_BRANCH;
    bool leads_on =
        instruction->target > address && instruction->target - 1 <= path->goal.address - 1;
    if (is_branch && leads_on && is_call(path, instruction->target))
        leads_on = false; /* it is likely to be a failed check of the stack guard */
    path->forks[path->fork_count++] = (struct fork){offset, !is_branch || leads_on, is_branch};
    return true;
}

/*
 * Takes the untried way of the latest fork that has one, and returns where it leads; 0 if none is
 * left.
 */
static uintptr_t backtrack(struct code_path *path)
{
    for (struct fork *fork = path->forks + path->fork_count; fork-- > path->forks;) {
        if (!fork->has_other_way)
            continue;
        *fork = (struct fork){fork->offset, !fork->is_taken, false};
        struct instruction branch;
        code_path_decode(path, path->start + fork->offset, &branch);
        return code_path_next(path, path->start + fork->offset, &branch);
    }
    return 0;
}

static bool is_dead_end(const struct code_path *path, uintptr_t after_call)
{
    for (uint32_t index = 0; index < path->dead_end_count; index++)
        if (path->dead_ends[index] == after_call)
            return true;
    return false;
}

bool code_path_is_at_goal(struct code_path *path, uintptr_t address,
                          const struct instruction *instruction)
{
    const struct goal *goal = &path->goal;
    if (goal->address)
        return address == goal->address;
    return instruction->flow == goal->flow &&
           (!goal->callees.size ||
            (instruction->target &&
             address_range_holds(goal->callees,
                                 code_path_through_stub(path, instruction->target))));
}

static bool search(struct code_path *path, bool passes_calls, uint32_t budget)
{
    path->fork_count = 0;
    for (uintptr_t address = path->start; address && budget--;) {
        struct instruction instruction;
        code_path_decode(path, address, &instruction);
        if (code_path_is_at_goal(path, address, &instruction))
            return true;
        bool goes_on = instruction.flow == FLOW_NEXT || instruction.flow == FLOW_PADDING;
        if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
            goes_on = enter_fork(path, address, &instruction);
        else if (instruction.flow == FLOW_CALL)
            goes_on = address + instruction.size == path->goal.address ||
                      (passes_calls && !is_dead_end(path, address + instruction.size));
        address = goes_on ? code_path_next(path, address, &instruction) : backtrack(path);
    }
    return false;
}

/*
 * Prefers a path with no call in it. A call may never return, and then the bytes after it can
 * belong to another function.
 */
bool code_path_find(struct code_path *path, uintptr_t start, struct goal goal, uint32_t budget)
{
    path->start = start;
    path->goal = goal;
    return (!path->dead_end_count && search(path, false, budget)) || search(path, true, budget);
}

bool code_path_stops(struct code_path *path, uintptr_t start)
{
    uintptr_t address = start;
    for (int count = 0; count < STOP_INSTRUCTIONS_MAX; count++) {
        struct instruction instruction;
        code_path_decode(path, address, &instruction);
        if (instruction.flow == FLOW_JUMP)
            return instruction.target >= start && instruction.target <= address;
        if (instruction.flow > FLOW_CALL)
            return instruction.flow == FLOW_TRAP;
        address += instruction.size;
    }
    return false;
}

uintptr_t code_path_through_stub(struct code_path *path, uintptr_t address)
{
    struct instruction first;
    code_path_decode(path, address, &first);
    if (first.flow == FLOW_PADDING)
        code_path_decode(path, address + first.size, &first);
    struct view table = {0};
    if (first.flow == FLOW_RETURN && first.target)
        space_read_word(path->space, &table, first.target, &address);
    return address;
}
