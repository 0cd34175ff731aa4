#include "decoder/outside/stack/stacks.h"

#include "decoder/outside/kernel/clock.h"
#include "decoder/outside/stack/go_stacks.h"
#include "decoder/outside/stack/python_stacks.h"
#include "unwind/python/functions.h"

#include <sys/param.h>

/* Of a deep stack, so much at the outer end of the copy is compared with the process's memory. */
#define OVERLAP_SIZE          1024
#define GAP_SIZE_MAX          (64u << 10)
#define SWITCH_FRAME_SIZE_MAX 64
/* Where no event tells of new code, how long the list of modules is trusted. */
#define MODULES_LIFETIME       NS_PER_SECOND
#define MODULES_LIFETIME_LEAST (5 * NS_PER_MS)

bool stack_refresh_modules(struct remote_space *space, struct process *process, int64_t lifetime)
{
    if (process->modules_read_at && (process->has_events || lifetime == NEVER ||
                                     monotonic_now() - process->modules_read_at < lifetime))
        return false;
    process->modules_read_at = monotonic_now();
    return modules_read(&process->modules, space->files, process_living_tid(process));
}

/*
 * The kernel's copy ends at the first page that was never touched, such as the middle of a large
 * buffer. Reading that page makes the kernel map its page of zeros there, and later copies go on.
 */
static void close_gaps(pid_t tid, uintptr_t start)
{
    static uint8_t unused[GAP_SIZE_MAX];
    proc_read_memory(tid, start, unused, sizeof unused);
}

void stack_prepare(const struct process *process)
{
    if (process->start_stack)
        close_gaps(process_living_tid(process), process->start_stack - GAP_SIZE_MAX);
}

static void enter(struct remote_space *space, struct thread *thread, enum stack_source source,
                  struct view copy)
{
    struct process *process = thread->process;
    space->tid = thread->tid;
    space->modules = &process->modules;
    space->watched = &process->watched;
    struct task_stat stat;
    if (!process->start_stack && !process->start_sought &&
        proc_stat(process->pid, thread->tid, &stat)) {
        process->start_code = stat.start_code;
        process->start_stack = stat.start_stack;
    }
    process->start_sought = true;
    space->space.initial_sp = process->start_stack;
    if (!process->libprof.anchor.self && process->libprof_sought_at != process->modules_read_at) {
        process->libprof_sought_at = process->modules_read_at;
        libprof_look(&process->libprof, &process->modules, space->files, thread->tid);
    }
    space->libprof = libprof_has_code(&process->libprof, thread->tid) ? &process->libprof : NULL;
    space->source = source;
    space->copy = copy;
}

/* Frames far from the leaf hold still, so a difference there shows that they were built anew. */
static bool overlap_differs(struct remote_space *space, uintptr_t junction, int64_t time)
{
    uintptr_t start = MAX(junction - OVERLAP_SIZE, (junction - 1) & -PAGE_BYTES) & -WORD_SIZE;
    struct view overlap = view_from(space->copy, start);
    overlap.size = MIN(overlap.size, junction - start);
    return overlap.size && start - space->copy.start > space->copy.size / 2 &&
           watched_pages_read(space->watched, space->tid, start, space->now).size &&
           watched_pages_contradict(space->watched, overlap, time);
}

/*
 * Where the return address of a frame lies; 0 if it cannot be found. On Arm the callee chooses the
 * place. Where that has no plain rule, the word is sought from the bottom of the callee's frame.
 */
static uintptr_t return_slot(struct remote_space *space, const struct stack_trace *trace,
                             uint32_t index)
{
    uintptr_t top = trace->stack_pointers[index];
    union rule rule = {0};
    if (!HAS_LINK_REGISTER ||
        (rule_cache_get(&space->rules, trace->frames[index - 1], &rule) && rule_is_plain(rule)))
        return top + rule_saved_pc(rule);
    uintptr_t bottom = trace->stack_pointers[index - 1], word;
    if (top - bottom > GAP_SIZE_MAX) /* the callee switched stacks */
        bottom = top - SWITCH_FRAME_SIZE_MAX;
    for (uintptr_t slot = bottom; slot < top; slot += WORD_SIZE) {
        if (remote_space_word(space, slot, &word) &&
            trace->frames[index] - remote_space_frame(space, address_unsigned(word) - 1) <= 1)
            return slot;
    }
    return 0;
}

/* Gives where the return addresses of the outer frames lie; nothing if any is in doubt. */
static struct address_range vouch_for(struct remote_space *space, const struct stack_trace *trace,
                                      uint32_t inner_depth, int64_t time)
{
    uintptr_t low = UINTPTR_MAX, high = 0;
    bool all_hold = !overlap_differs(space, trace->stack_pointers[inner_depth - 1], time);
    for (uint32_t i = inner_depth; i < trace->depth; i++) {
        uintptr_t slot = return_slot(space, trace, i);
        all_hold &= slot && watched_pages_vouch(space->watched, slot, time);
        low = MIN(low, slot);
        high = MAX(high, slot + WORD_SIZE);
    }
    return (struct address_range){low, all_hold ? high - low : 0};
}

static struct unconfirmed finish_from_memory(struct remote_space *space, struct registers registers,
                                             int64_t time, struct stack_trace *trace)
{
    static uintptr_t stack_pointers[STACK_DEPTH_MAX];
    static struct stack_trace whole = {.stack_pointers = stack_pointers};
    struct unconfirmed outer = {.depth = trace->depth};
    space->source = STACK_WATCHED;
    remote_space_walk(space, &registers, &whole);
    size_t inner_size = trace->depth * sizeof *trace->frames;
    if (whole.depth > trace->depth && !memcmp(whole.frames, trace->frames, inner_size))
        outer.slots = vouch_for(space, &whole, trace->depth, time);
    if (outer.slots.size) {
        memcpy(trace->frames, whole.frames, whole.depth * sizeof *whole.frames);
        trace->depth = whole.depth;
        trace->end = whole.end;
    } else if (whole.depth > trace->depth || trace->end == WALK_UNREADABLE) {
        trace->end = WALK_CHANGED;
    }
    return outer;
}

struct unconfirmed stack_of_sample(struct remote_space *space, struct thread *thread,
                                   const struct perf_sample *sample, int64_t time, int64_t now,
                                   struct stack_trace *trace)
{
    struct registers last = sample->registers;
    stack_refresh_modules(space, thread->process, NEVER);
    enter(space, thread, STACK_COPY_ONLY, sample->stack);
    space->now = now;
    remote_space_walk(space, &last, trace);
    bool wanted_more = space->wanted_more;
    if (trace->end == WALK_COMPLETE || trace->end == WALK_TOO_DEEP || !trace->depth ||
        go_finish_from_chain(space, sample, &last, trace) || !wanted_more || !sample->stack.size)
        return (struct unconfirmed){0};
    if (sample->stack.size < sample->stack_room && thread->gaps_closed_at != now) {
        thread->gaps_closed_at = now;
        close_gaps(thread->tid, sample->stack.start + sample->stack.size);
    }
    return finish_from_memory(space, sample->registers, time, trace);
}

/* Its wrappers only pass the program's calls on. */
static void leave_out_libprof(const struct process *process, struct stack_trace *trace)
{
    const struct module *libprof = libprof_module(&process->modules);
    uint32_t id = libprof ? libprof->file->record.id : 0, kept = 0;
    for (uint32_t i = 0; id && i < trace->depth; i++) {
        if (frame_id(trace->frames[i]) != id)
            trace->frames[kept++] = trace->frames[i];
    }
    trace->depth = kept ?: trace->depth;
}

void stack_of_wait(struct remote_space *space, struct thread *thread,
                   const struct registers *registers, struct stack_trace *trace)
{
    static uintptr_t stack_pointers[STACK_DEPTH_MAX];
    struct process *process = thread->process;
    trace->stack_pointers = stack_pointers;
    stack_refresh_modules(space, process, MODULES_LIFETIME);
    enter(space, thread, STACK_LIVE, (struct view){.start = registers->value[REGISTER_SP]});
    struct registers last = *registers;
    remote_space_walk(space, &last, trace);
    bool is_doubtful = space->met_unknown || trace->end == WALK_BAD_FRAME;
    if (is_doubtful && stack_refresh_modules(space, process, MODULES_LIFETIME_LEAST)) {
        enter(space, thread, STACK_LIVE, space->copy);
        last = *registers;
        remote_space_walk(space, &last, trace);
    }
    python_stack_add(space, thread, trace);
    trace->stack_pointers = NULL;
    leave_out_libprof(process, trace);
}

bool stack_from_libprof(struct remote_space *space, struct thread *thread,
                        struct stack_trace *trace)
{
    struct process *process = thread->process;
    if (!libprof_read_stack(&process->libprof, thread->tid, thread->libprof_slot, trace))
        return false;
    stack_refresh_modules(space, process, MODULES_LIFETIME);
    enter(space, thread, STACK_LIVE, (struct view){0});
    for (uint32_t i = 0; i < trace->depth; i++) {
        if (id_is_python(frame_id(trace->frames[i]))) {
            trace->frames[i] = libprof_python_frame(&process->libprof, space->uplink, thread->tid,
                                                    trace->frames[i]);
            continue;
        }
        space->met_unknown = false;
        uint64_t frame = remote_space_frame(space, trace->frames[i]);
        if (space->met_unknown && stack_refresh_modules(space, process, MODULES_LIFETIME_LEAST))
            frame = remote_space_frame(space, trace->frames[i]);
        trace->frames[i] = frame;
    }
    leave_out_libprof(process, trace);
    return true;
}
