/* Remarks on profiles of memory and of locks. */
#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"

#define UNEXPLAINED_WORTH_A_REMARK (64u << 20)

static void remark_on_levels(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    const struct heap_summary *heap = &profile->heap;
    uint64_t total = profile->total.value;
    if (heap->incomplete)
        REMARK(
            REMARK_LOSS,
            "The input lacks part of the heap's history in %s, and has no later snapshot to "
            "make up for it. Some of what is shown may have been freed, and some may be missing.",
            figure_counted(heap->incomplete, "process").text);
    if (profile->metric == METRIC_LIVE && heap->processes > 1 && heap->ended &&
        !profile->bucket_width)
        REMARK(REMARK_HINT,
               "Of the %s, %s had ended; each counts with what it held then. --pid picks one, and "
               "--until those that ran at one moment.",
               figure_counted(heap->processes, "process").text, figure_count(heap->ended).text);
    if (!profile->filtered_samples && total < heap->resident / 2 &&
        heap->resident - total > UNEXPLAINED_WORTH_A_REMARK * (uint64_t)heap->processes)
        REMARK(REMARK_HINT,
               "Most of the resident memory is not in these stacks. It may be freed memory that "
               "the allocator keeps, mapped files, stacks, what a child of fork inherited, or the "
               "heap of a runtime that reserves its own.%s",
               profile->metric == METRIC_LIVE ? " --metric peak shows the heap at its highest."
                                              : "");
}

void remarks_on_heap(remark_list *remarks, struct profile *profile)
{
    struct string_pool *strings = &profile->strings;
    const struct metric_info *metric = metric_info(profile->metric);
    const struct obstacle_count *bypassed = &profile->losses.obstacles[OBSTACLE_OWN_ALLOCATOR];
    uint64_t untracked = profile->losses.counters[COUNTER_UNTRACKED_BYTES];
    if (metric->quantity == &quantity_memory && bypassed->processes)
        REMARK(REMARK_WARNING,
               "Cannot see the allocator of %s%s: its malloc is linked into the program, or is "
               "preloaded before libprof-alloc.so. Link the allocator as a shared library.",
               bypassed->program, bypassed->processes > 1 ? " and others" : "");
    if (metric->is_level && untracked)
        REMARK(REMARK_LOSS,
               "A table of the heap was full, so %s that was allocated is not followed, and may "
               "be live. Sample less often, as with --alloc=1M.",
               metric_format(METRIC_ALLOC, (double)untracked).text);
    if (metric->is_level)
        remark_on_levels(remarks, profile);
    if (profile->metric != METRIC_HOLDER)
        return;
    uint64_t unseen = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (profile_stack(profile, profile->rows.items[i].stack).depth == 1)
            unseen += profile->rows.items[i].weight.value;
    }
    if (unseen > profile->total.value / 50)
        REMARK(REMARK_WARNING,
               "For %s of the waiting only the lock is known. Its holder was another process, or "
               "died, or too many locks had waiters at once; or Mono ran without libprof-locks.so.",
               figure_share((double)unseen, (double)profile->total.value).text);
}
