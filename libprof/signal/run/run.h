/* One run of the sampler in one process: its stream, its counters and its obstacles. Signal-safe.
 */
#ifndef LIBPROF_SIGNAL_RUN_RUN_H
#define LIBPROF_SIGNAL_RUN_RUN_H

#include "format/record.h"
#include "libprof/signal/run/settings.h"

/* What the process record says beside the settings. It outlasts a run. */
struct process_description {
    _Atomic uint32_t frequency; /* the last that was asked for: see rate.h */
    _Atomic uint32_t metrics;
    _Atomic size_t runtime_size; /* stored after `runtime` */
    char runtime[NAME_SIZE];
    char program[NAME_SIZE];
    char host[NAME_SIZE];
};

extern struct process_description process_description;

/* Starts a new stream, which accounts for the process's CPU time from this reading of its clock. */
void run_begin(int64_t cpu_origin);

/* Counts all of the run's CPU time so far as its start-up, unless it is paused. */
void run_count_startup(void);

uint64_t run_stream(void);
uint64_t run_start_time(void);
pid_t run_pid(void);
uid_t run_first_uid(void);
int64_t run_cpu_origin(void);

/* The CPU time that the process has used since the origin. */
int64_t run_cpu_time(void);

void run_count(enum counter counter, uint64_t amount);
uint64_t run_counter(enum counter counter);

/* Notes CPU time that a stored sample stands for. */
void run_charge(int64_t nanoseconds);

/* CPU time is counted apart while the run is paused. Only one thread at a time may set this. */
void run_set_paused(bool paused);
bool run_is_paused(void);

/* Brings the counters of CPU time and of charged time up to date, both at one moment. */
void run_balance(void);

/* Only the first obstacle of each kind is kept. `error` is a positive errno, or 0. */
void run_note_obstacle(enum obstacle kind, int error);

/* False if there has been none of this kind. */
bool run_obstacle(enum obstacle kind, struct obstacle_record *record);

bool run_put_process(struct writer *writer);

/* Good enough to pick a phase or a stream id. */
uint64_t random_bits(void);

#endif
