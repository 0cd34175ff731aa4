/* What a runtime reports beside time: allocations, compilations and pauses. */
#include "libprof/options.h"
#include "libprof/signal/modules/jit_table.h"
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
        text_copy(sampler.runtime, sizeof sampler.runtime, name);
        sampler.runtime_size = strlen(sampler.runtime);
    }
    sampler.metrics |= metrics;
    /* A process that is killed before its next flush is still known for what it was. */
    prof_flush();
    return 0;
}

/* What lies between the subject and the user's code only tells how the runtime came to call us. */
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
    if (!sampler.running)
        return -ESRCH;
    struct thread *self = thread_self();
    if (!self) {
        run_count(COUNTER_DROPPED_NO_RING, 1);
        return -ENOMEM;
    }
    if (!(sampler.metrics & 1u << metric))
        sampler.metrics |= 1u << metric;
    BEGIN_SECTION;
    if (!in_own_process())
        return -ESRCH;
    lock(&self->locked);
    bool running = sampler.running;
    if (running) {
        wall_clock_resume(self);
        unsigned ticket = jit_read_begin();
        sample_walk_here(self, subject);
        cut_out_runtime(&self->trace);
        sample_commit(self, (enum metric)metric, 0, value);
        jit_read_end(ticket);
    }
    unlock(&self->locked);
    return running ? 0 : -ESRCH;
}
