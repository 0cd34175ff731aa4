/* Starts, flushes and stops the sampler. */
#ifndef LIBPROF_CONTROL_H
#define LIBPROF_CONTROL_H

#include "format/record.h"
#include "libprof/prof.h"
#include "libprof/section.h"

/* Starts as the PROF_* variables say. There is no caller to tell, so a failure is printed. */
void control_start_unasked(void);

/* As prof_start, for a caller that has checked the size of the options. */
int control_start(const struct prof_options *options);

/* Takes the signal ahead of a start, so that no thread can block it in the meantime. */
void control_stand_by(void);

/*
 * Connects now, before the program changes its user or its root and no longer can. False if
 * sampling is off.
 */
bool control_connect(void);

/* The rest need a section. */

/* Writes a profile with no samples, only the reason why. The PROF_* variables say where. */
void control_report_only(enum obstacle reason);

/* Ends the run, once the state says that sampling is off. */
void control_end_run(void);

/* Flushes, and makes each later sample flush too. Before an exec it stops the caller's clocks. */
void control_prepare_exit(bool by_exec);

/* Undoes control_prepare_exit, after an exec that failed. */
void control_cancel_exit(void);

void control_after_fork(void);

#endif
