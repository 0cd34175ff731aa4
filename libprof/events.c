#include "libprof/events.h"

#include "libprof/companion.h"
#include "libprof/options.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/threads/sample.h"
#include "libprof/signal/threads/waiting.h"
#include "libprof/thread_lifetime.h"

#define WRAPPERS_APART_MAX 2 /* frames */

_Static_assert((int)PROF_METRIC_ALLOC == METRIC_ALLOC && (int)PROF_METRIC_JIT == METRIC_JIT &&
                   (int)PROF_METRIC_GC == METRIC_GC &&
                   (int)PROF_METRIC_EXCEPTION == METRIC_EXCEPTION,
               "the header's metrics are the format's");

int prof_runtime_declare(const char *name, uint32_t metrics)
{
    static _Atomic bool named;
    if (!name || metrics >> METRIC_COUNT)
        return -EINVAL;
    /* Handlers read the name, so it is written only once. */
    if (!atomic_exchange(&named, true)) {
        text_copy(process_description.runtime, NAME_SIZE, name);
        process_description.runtime_size = strlen(process_description.runtime);
    }
    process_description.metrics |= metrics;
    /* Flush now, so that the profile names the runtime even if the process is killed soon. */
    prof_flush();
    return 0;
}

/*
 * Removes the frames between the subject (the leaf) and the user's code. They only show how the
 * runtime came to call us.
 */
static void cut_out_runtime(struct stack_trace *trace)
{
    for (uint32_t at = 1; at < trace->depth; at++) {
        if (jit_is_users_code(frame_id(trace->frames[at]))) {
            memmove(trace->frames + 1, trace->frames + at,
                    (trace->depth - at) * sizeof *trace->frames);
            trace->depth -= at - 1;
            return;
        }
    }
}

/* Our wrappers can nest, as when libstdc++'s operator new lies between two of them. */
static void cut_out_wrappers(struct stack_trace *trace, uint32_t first, uint32_t module)
{
    uint32_t end = first;
    for (uint32_t at = first; at + 1 < trace->depth && at <= end + WRAPPERS_APART_MAX; at++) {
        if (frame_id(trace->frames[at]) == module)
            end = at + 1;
    }
    memmove(trace->frames + first, trace->frames + end,
            (trace->depth - end) * sizeof *trace->frames);
    trace->depth -= end - first;
}

void event_walk(struct thread *thread, const char *subject, const void *wrapper)
{
    struct stack_trace *trace = &thread->walked.trace;
    sample_walk_here(thread, subject);
    if (wrapper)
        cut_out_wrappers(
            trace, subject != NULL,
            module_find((uintptr_t)wrapper, false, &thread->unwinder.module_scratch).id);
    else
        cut_out_runtime(trace);
}

bool prof_companion_declare(uint32_t metrics, bool is_bypassed)
{
    process_description.metrics |= metrics;
    if (is_bypassed && is_sampling())
        run_note_obstacle(OBSTACLE_OWN_ALLOCATOR, 0);
    return !is_dormant();
}

int prof_event(enum prof_metric metric, uint64_t value, const char *subject)
{
    bool is_known = (metric >= PROF_METRIC_ALLOC && metric <= PROF_METRIC_GC) ||
                    metric == PROF_METRIC_EXCEPTION;
    if (!is_known || !subject)
        return -EINVAL;
    if (!is_sampling())
        return -ESRCH;
    if (run_is_paused())
        return 0;
    struct thread *self = thread_self();
    if (!self) {
        run_count(COUNTER_DROPPED_NO_RING, 1);
        return -ENOMEM;
    }
    if (!(process_description.metrics & 1u << metric))
        process_description.metrics |= 1u << metric;
    ENTER_SECTION(-ESRCH);
    lock(&self->locked);
    bool running = is_sampling();
    if (running) {
        waiting_resume(self);
        unsigned ticket = jit_read_begin();
        event_walk(self, subject, NULL);
        sample_store(self, &self->walked, (enum metric)metric, 0, value);
        jit_read_end(ticket);
    }
    unlock(&self->locked);
    return running ? 0 : -ESRCH;
}
