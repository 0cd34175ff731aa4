#include "libprof/signal/threads/sample.h"

#include "libprof/signal/modules/ids.h"
#include "libprof/signal/threads/flush.h"

#include <sys/prctl.h>

#define SPACING_IN_WALKS 8
#define KERNEL_NAME_SIZE 16
/*
 * A thread can be renamed without our wrappers seeing it, so its name is polled. The interval grows
 * while the name stays the same.
 */
#define NAME_LIFETIME_FIRST (5 * MILLISECOND)
#define NAME_LIFETIME_MAX   (250 * MILLISECOND)

static _Atomic uint32_t renamings;

void sample_note_renaming(void)
{
    renamings++;
}

static void refresh_name(struct naming *naming, struct identity *identity, int64_t now)
{
    if (naming->by_program || (now < naming->due_at && naming->renamings_seen == renamings))
        return;
    naming->renamings_seen = renamings;
    char name[KERNEL_NAME_SIZE] = {0};
    KERNEL(prctl, PR_GET_NAME, name, 0L, 0L, 0L);
    if (memcmp(name, identity->name, sizeof name) != 0) {
        memcpy(identity->name, name, sizeof name);
        identity->id = 0;
        naming->lifetime = 0;
    }
    naming->lifetime = SMALLER(naming->lifetime * 2 + NAME_LIFETIME_FIRST, NAME_LIFETIME_MAX);
    naming->due_at = now + naming->lifetime;
}

/* Puts a name in place of the first `count` frames. */
static void name_leaf(struct named_trace *stack, const char *leaf, uint32_t count)
{
    struct stack_trace *trace = &stack->trace;
    stack->leaf = leaf;
    stack->leaf_id = name_id(bytes_of_text(leaf, LEAF_SIZE_MAX));
    trace->depth -= count;
    memmove(trace->frames + 1, trace->frames + count, trace->depth++ * sizeof *trace->frames);
    trace->frames[0] = frame_make(stack->leaf_id, 0);
}

/* How many frames there are up to the end of the first run of libprof's own; 0 if it has none. */
static uint32_t count_through_wrapper(struct thread *thread)
{
    const struct stack_trace *trace = &thread->walked.trace;
    uint32_t ours = own_module_id(&thread->unwinder), count = 0;
    for (uint32_t at = 0; at < trace->depth; at++) {
        if (frame_id(trace->frames[at]) == ours)
            count = at + 1;
        else if (count)
            break;
    }
    return count;
}

bool sample_walk_signal(struct thread *thread, const ucontext_t *context)
{
    int64_t start = clock_read(CLOCK_MONOTONIC);
    refresh_name(&thread->naming, &thread->identity, start);
    thread->walked.leaf_id = 0;
    unwind_signal(&thread->unwinder, context, settings.max_frames, &thread->walked.trace);
    int64_t *walk_times = thread->pacing.walk_times;
    walk_times[1] = walk_times[0];
    walk_times[0] = clock_read(CLOCK_MONOTONIC) - start;

    const char *call = thread->call.name;
    if (!call && thread->waiting.parking != PARKED_IN_WRAPPER)
        return false;
    /* The program asked for `call`. How our wrapper carries that out is of no interest. */
    uint32_t count = count_through_wrapper(thread);
    if (call && count)
        name_leaf(&thread->walked, call, count);
    return count || thread->walked.trace.end != WALK_COMPLETE;
}

void sample_walk_here(struct thread *thread, const char *leaf)
{
    refresh_name(&thread->naming, &thread->identity, clock_read(CLOCK_MONOTONIC));
    unwind_here(&thread->unwinder, SMALLER(settings.max_frames, STACK_DEPTH_MAX - 1),
                &thread->walked.trace);
    thread->walked.leaf_id = 0;
    if (leaf)
        name_leaf(&thread->walked, leaf, 0);
}

int64_t sample_least_spacing(const struct thread *thread)
{
    /* One slow walk means little: the thread may have lost the CPU in the middle of it. */
    return SMALLER(thread->pacing.walk_times[0], thread->pacing.walk_times[1]) * SPACING_IN_WALKS;
}

void sample_store(struct thread *thread, const struct named_trace *stack, enum metric metric,
                  uint32_t flags, uint64_t value)
{
    struct sample sample = {.metric = metric, .flags = flags, .value = value};
    thread->identity.tid = thread->tid;
    if (!run_is_paused() && outbox_add(&thread->outbox, &thread->identity, stack, &sample) &&
        metric == METRIC_TIME && !(flags & SAMPLE_OFF_CPU))
        run_charge(value);
    flush_if_due(thread);
}
