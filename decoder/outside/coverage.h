/* Decides for each process whether libprof samples it or we must, so that no time counts twice. */
#ifndef DECODER_OUTSIDE_COVERAGE_H
#define DECODER_OUTSIDE_COVERAGE_H

#include "decoder/outside/sampler.h"

/* Whether to keep a sample that perf events took of this process: not if libprof samples it. */
bool coverage_is_ours(struct outside *outside, struct process *process);

/*
 * Looks at the processes that are due: for an exec or an end that no event tells of, and for a
 * libprof that is missing or has stood down. Gives when the next is due.
 */
int64_t coverage_check(struct outside *outside, int64_t now);

/* False if the process has ended, or has become another by an exec. `stat` is of any thread. */
bool coverage_is_same_program(struct outside *outside, struct process *process,
                              const struct task_stat *stat, int64_t now);

#endif
