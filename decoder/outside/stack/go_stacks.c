#include "decoder/outside/stack/go_stacks.h"

#include <sys/param.h>

#define FRAME_SEARCH_WORDS 512
#define DIRECT_CALL_SIZE   (HAS_LINK_REGISTER ? 4 : 5)
#define G_STACK_TOP        8 /* the offset of stack.hi in a goroutine's struct g */
#define CGO_RETURN_SIZE    32

bool go_function_at(const struct modules *modules, uintptr_t address, struct go_function *function)
{
    const struct module *module = modules_at(modules, address);
    if (!module || !go_table_find(&module->file->go, address - module_bias(module), function))
        return false;
    function->start += module_bias(module);
    function->end += module_bias(module);
    return true;
}

/* Empty unless all of the bytes are code. */
static struct bytes code_at(const struct modules *modules, uintptr_t address, size_t size)
{
    const struct module *module = modules_at(modules, address);
    struct image image = module ? module_image(module) : (struct image){0};
    struct view rest = view_from(image_segment_at(&image, address, PF_X), address);
    return bytes_of(rest.data, rest.size < size ? 0 : size);
}

/* 0 unless the call before this address is a direct one. */
static uintptr_t callee_of(const struct modules *modules, uintptr_t return_address)
{
    struct bytes call = code_at(modules, return_address - DIRECT_CALL_SIZE, DIRECT_CALL_SIZE);
    return call.size ? code_call_target(call, return_address) : 0;
}

/* Whether `word`, lying this many words under a frame pointer, returns to that frame's function. */
static bool returns_to_frame(const struct modules *modules, uintptr_t word, size_t distance,
                             struct go_function *function)
{
    return go_function_at(modules, word - 1, function) &&
           (size_t)function->frame_size == distance * WORD_SIZE;
}

static bool return_from(struct remote_space *space, uintptr_t slot, struct registers *registers)
{
    registers->value[REGISTER_SP] = slot + WORD_SIZE;
    registers->known = REGISTERS_OF_FRAME;
    return remote_space_word(space, slot, &registers->value[REGISTER_PC]);
}

/* `bottom` is the stack pointer that the function had before it switched stacks. */
static bool return_from_frame(struct remote_space *space, const struct go_function *function,
                              uintptr_t bottom, struct registers *registers)
{
    if (!return_from(space, bottom + (HAS_LINK_REGISTER ? 0 : function->frame_size), registers))
        return false;
    registers->value[REGISTER_SP] = bottom + function->frame_size + CALL_PUSH_SIZE;
    return callee_of(space->modules, registers->value[REGISTER_PC]) == function->start;
}

/*
 * Where asmcgocall keeps the goroutine, or 0. On x86-64 that differs between versions, and it is
 * loaded first thing after the call.
 */
static uintptr_t slot_of_goroutine(const struct remote_space *space,
                                   const struct registers *registers)
{
    static const char load[] = "\x48\x8b\x7c\x24"; /* mov N(%rsp), %rdi */
    if (HAS_LINK_REGISTER)
        return registers->value[REGISTER_SP];
    struct bytes code = code_at(space->modules, registers->value[REGISTER_PC], CGO_RETURN_SIZE);
    const uint8_t *found = code.size ? memmem(code.data, code.size - 1, load, strlen(load)) : NULL;
    return found ? registers->value[REGISTER_SP] + found[strlen(load)] : 0;
}

/*
 * C code may have lost the frame pointer. But asmcgocall keeps the goroutine on the system stack,
 * beside how deep the goroutine's stack was.
 */
static bool leave_cgo_call(struct remote_space *space, const struct go_function *function,
                           struct registers *registers)
{
    uintptr_t slot = slot_of_goroutine(space, registers), g, depth, top;
    return slot && remote_space_word(space, slot, &g) &&
           remote_space_word(space, slot + (HAS_LINK_REGISTER ? WORD_SIZE : -WORD_SIZE), &depth) &&
           remote_space_word(space, g + G_STACK_TOP, &top) &&
           return_from_frame(space, function, top - depth, registers);
}

/* Up to Go 1.20 the switch builds no frame, so the frame pointer is still its caller's. */
static bool leave_frameless(struct remote_space *space, const struct go_function *function,
                            struct registers *registers)
{
    uintptr_t fp = registers->value[REGISTER_FP], word;
    struct go_function caller;
    for (size_t distance = 1; distance <= FRAME_SEARCH_WORDS; distance++) {
        if (!remote_space_word(space, fp - distance * WORD_SIZE, &word))
            break;
        if (returns_to_frame(space->modules, word, distance, &caller) &&
            callee_of(space->modules, word) == function->start)
            return return_from(space, fp - distance * WORD_SIZE, registers);
    }
    return false;
}

static bool find_switch(const struct remote_space *space, const struct registers *registers,
                        struct go_function *function)
{
    return go_function_at(space->modules, registers->value[REGISTER_PC], function) &&
           (function->role == GO_SWITCH || function->role == GO_CGO_CALL);
}

bool go_leave_system_stack(struct remote_space *space, struct registers *registers)
{
    struct go_function function;
    if (!find_switch(space, registers, &function))
        return false;
    struct registers caller = *registers;
    bool knows_fp = registers->known & REGISTER_BIT(REGISTER_FP);
    bool left = function.role == GO_CGO_CALL && leave_cgo_call(space, &function, &caller);
    if (!left && knows_fp) {
        caller = *registers;
        left = HAS_LINK_REGISTER ? return_from_frame(space, &function,
                                                     caller.value[REGISTER_FP] + WORD_SIZE, &caller)
               : function.frame_size
                   ? return_from(space, caller.value[REGISTER_FP] + WORD_SIZE, &caller)
                   : leave_frameless(space, &function, &caller);
    }
    if (left)
        *registers = caller;
    return left;
}

/* How many calls of `callee` the function has, and the last one's return address. */
static unsigned count_calls(const struct modules *modules, const struct go_function *function,
                            uintptr_t callee, uintptr_t *return_address)
{
    struct bytes code = code_at(modules, function->start, function->end - function->start);
    unsigned count = 0;
    for (size_t end = DIRECT_CALL_SIZE; end <= code.size; end++) {
        if (code_call_target(bytes_of(code.data, end), function->start + end) == callee) {
            *return_address = function->start + end;
            count++;
        }
    }
    return count;
}

/*
 * The chain skips the caller of a switch that builds no frame. That caller is the function which
 * `outer` called; or if the call was indirect, the one whose frame still lies at `fp`.
 * Gives an address in it, or 0.
 */
static uintptr_t find_skipped_caller(const struct remote_space *space, uintptr_t callee,
                                     uintptr_t fp, uintptr_t outer)
{
    const struct modules *modules = space->modules;
    struct go_function caller;
    uintptr_t site, words[FRAME_SEARCH_WORDS + 2];
    unsigned calls = go_function_at(modules, callee_of(modules, outer), &caller)
                         ? count_calls(modules, &caller, callee, &site)
                         : 0;
    if (calls)
        return calls == 1 ? site - 1 : caller.start;
    if (proc_read_memory(space->tid, fp - FRAME_SEARCH_WORDS * sizeof fp, words, sizeof words) <
            sizeof words ||
        words[FRAME_SEARCH_WORDS + 1] != outer)
        return 0;
    for (size_t distance = 1; distance <= FRAME_SEARCH_WORDS; distance++) {
        if (returns_to_frame(modules, words[FRAME_SEARCH_WORDS - distance], distance, &caller) &&
            (calls = count_calls(modules, &caller, callee, &site)))
            return calls == 1 ? site - 1 : caller.start;
    }
    return 0;
}

/* The part of the chain that the kernel read from the frame at `fp` on. */
static struct call_chain chain_from(const struct perf_sample *sample, uintptr_t fp)
{
    uintptr_t link = sample->registers.value[REGISTER_FP];
    for (size_t index = 1; index < sample->user_chain.count; index++) {
        if (link == fp)
            return (struct call_chain){sample->user_chain.addresses + index,
                                       sample->user_chain.count - index};
        if (!view_covers(sample->stack, link, WORD_SIZE))
            break;
        link = view_word(sample->stack, link);
    }
    return (struct call_chain){0};
}

bool go_finish_from_chain(struct remote_space *space, const struct perf_sample *sample,
                          const struct registers *registers, struct stack_trace *trace)
{
    uintptr_t fp = registers->value[REGISTER_FP];
    struct go_function last;
    if (!go_function_at(space->modules, registers->value[REGISTER_PC], &last) ||
        !(registers->known & REGISTER_BIT(REGISTER_FP)))
        return false;
    struct call_chain chain = chain_from(sample, fp);
    uint32_t depth = trace->depth;
    if (!chain.count || depth + chain.count >= STACK_DEPTH_MAX)
        return false;
    if (!last.frame_size) {
        uintptr_t skipped =
            HAS_LINK_REGISTER ? 0 : find_skipped_caller(space, last.start, fp, chain.addresses[0]);
        if (!skipped)
            return false;
        trace->frames[depth++] = remote_space_frame(space, skipped);
    }
    for (size_t i = 0; i < chain.count; i++) {
        if (!go_function_at(space->modules, chain.addresses[i] - 1, &last))
            break;
        trace->frames[depth++] = remote_space_frame(space, chain.addresses[i] - 1);
        if (last.role == GO_ROOT) {
            trace->depth = depth;
            trace->end = WALK_COMPLETE;
            return true;
        }
    }
    return false;
}
