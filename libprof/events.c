/* What a runtime reports beside time: allocations, compilations and pauses. */
#include "libprof/options.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/threads/sample.h"
#include "libprof/signal/threads/waiting.h"
#include "libprof/thread_lifetime.h"

_Static_assert((int)PROF_METRIC_ALLOC == METRIC_ALLOC && (int)PROF_METRIC_JIT == METRIC_JIT &&
                   (int)PROF_METRIC_GC == METRIC_GC,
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

int prof_event(enum prof_metric metric, uint64_t value, const char *subject)
{
    if (metric < PROF_METRIC_ALLOC || metric > PROF_METRIC_GC || !subject)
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
        sample_walk_here(self, subject);
        cut_out_runtime(&self->walked.trace);
        sample_store(self, &self->walked, (enum metric)metric, 0, value);
        jit_read_end(ticket);
    }
    unlock(&self->locked);
    return running ? 0 : -ESRCH;
}
