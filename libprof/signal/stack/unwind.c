#include "libprof/signal/stack/unwind.h"

#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/modules/loader.h"
#include "libprof/signal/modules/permanent.h"
#include "libprof/signal/modules/readable.h"

#include <pthread.h>

#define PAGES_LEARNT_AT_ONCE 32

/* The stack pointer that the process began with. */
/* Weak, so that musl, which lacks it, can load us. */
extern __attribute__((weak)) void *__libc_stack_end;

static struct rule_cache rules;

static bool read_own(struct address_space *space, struct view *view, uintptr_t address, size_t size)
{
    (void)space;
    return readable_extend(view, address, size);
}

static struct module_span find_own_module(struct address_space *space, uintptr_t address,
                                          bool is_guess)
{
    return module_find(address, is_guess, &((struct unwinder *)space)->module_scratch);
}

static bool find_own_image(struct address_space *space, uintptr_t address, struct image *image)
{
    return module_image(address, &((struct unwinder *)space)->module_scratch, image);
}

static bool find_jit_code(struct address_space *space, uintptr_t address, struct code_site *site)
{
    (void)space;
    struct jit_match match;
    if (!jit_find(address, &match))
        return false;
    *site = (struct code_site){match.frame, jit_rule_convert(match.rule)};
    return true;
}

static bool has_jit_code(struct address_space *space, struct module_span module)
{
    (void)space;
    return jit_overlaps(module.start, module.size);
}

static void describe_process(struct unwinder *unwinder)
{
    unwinder->space = (struct address_space){
        .read = read_own,
        .find_module = find_own_module,
        .find_image = find_own_image,
        .rules = &rules,
        .initial_sp = (uintptr_t)__libc_stack_end,
        .context_exit = permanent.context_exit,
    };
    unwinder->request.space = &unwinder->space;
}

/* Threads other than the main one begin in libc's clone. */
static bool is_thread_root(const struct address_space *space, uintptr_t pc, uintptr_t sp)
{
    return space_is_at_entry(space, sp) ||
           (permanent_holds(PERMANENT_LIBC, pc) && pc != space->context_exit);
}

/*
 * After a complete walk, notes which pages are the thread's own stack, so that later walks need not
 * probe them. Any other stack, such as a coroutine's, can be unmapped between samples.
 */
static void learn_stack(struct unwinder *unwinder, uintptr_t leaf_sp)
{
    struct view *stack = &unwinder->thread_stack;
    const uintptr_t *root = unwinder->walker.walk.registers.value;
    uintptr_t top_word = root[REGISTER_SP] - WORD_SIZE;
    if (!stack->size && is_thread_root(&unwinder->space, root[REGISTER_PC], root[REGISTER_SP]))
        readable_extend(stack, top_word, WORD_SIZE);
    if (!view_covers(*stack, top_word, WORD_SIZE))
        return;
    /* If the leaf was on another stack, the gap below this one ends the search. */
    for (int count = 0; count < PAGES_LEARNT_AT_ONCE && leaf_sp < stack->start; count++)
        if (!readable_extend(stack, stack->start - PAGE_BYTES, PAGE_BYTES))
            break;
}

static void walk_with_python(struct unwinder *unwinder, struct interpreter *interpreter,
                             struct stack_trace *trace)
{
    trace->stack_pointers = unwinder->stack_pointers;
    walk_stack(&unwinder->walker, &unwinder->request, trace);
    struct python_request request = {&unwinder->space, &interpreter->python,
                                     &interpreter->functions, .pthread = pthread_self(),
                                     .max_frames = unwinder->request.max_frames};
    python_add_frames(&unwinder->python, &request, trace);
}

/* The request has its registers already. */
static void walk_own_stack(struct unwinder *unwinder, uint32_t max_frames,
                           struct stack_trace *trace)
{
    struct walk_request *request = &unwinder->request;
    if (request->space != &unwinder->space)
        describe_process(unwinder);
    if (!unwinder->space.find_runtime_code && !jit_is_empty()) {
        unwinder->space.find_runtime_code = find_jit_code;
        unwinder->space.has_runtime_code = has_jit_code;
    }
    uintptr_t leaf_sp = request->registers.value[REGISTER_SP];
    /* Only the part in use is trusted: runtimes put guard pages in the rest. */
    request->stack = view_from(unwinder->thread_stack, leaf_sp & -PAGE_BYTES);
    request->max_frames = max_frames;
    loader_forget_gap(&unwinder->module_scratch.gap);
    valgrind_mute(true); /* a guess may rest on bytes that the program never set */
    if (!own_interpreter)
        walk_stack(&unwinder->walker, request, trace);
    /* Not `else`: the walk above may have just discovered the interpreter. */
    if (own_interpreter)
        walk_with_python(unwinder, own_interpreter, trace);
    if (trace->end == WALK_COMPLETE && !request->stack.size)
        learn_stack(unwinder, leaf_sp);
    valgrind_mute(false);
}

void unwinder_reset(struct unwinder *unwinder)
{
    unwinder->thread_stack = (struct view){0};
}

void unwind_signal(struct unwinder *unwinder, const ucontext_t *context, uint32_t max_frames,
                   struct stack_trace *trace)
{
    registers_from_context(&unwinder->request.registers, context);
    unwinder->request.is_return_address = false;
    unwinder->request.hidden.size = 0;
    walk_own_stack(unwinder, max_frames, trace);
}

void unwind_here(struct unwinder *unwinder, uint32_t max_frames, struct stack_trace *trace)
{
    registers_of_caller(&unwinder->request.registers);
    unwinder->request.is_return_address = true;
    unwinder->request.hidden = permanent.modules[PERMANENT_LIBPROF].code;
    walk_own_stack(unwinder, max_frames, trace);
    __asm__ volatile(""); /* no tail call: the walk starts from this frame */
}

uint32_t own_module_id(struct unwinder *unwinder)
{
    return module_find((uintptr_t)own_module_id, false, &unwinder->module_scratch).id;
}
