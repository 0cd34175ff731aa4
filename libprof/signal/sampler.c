#include "libprof/signal/sampler.h"

#include "format/block.h"
#include "libprof/signal/os/kernel.h"

struct sampler sampler;

uint64_t random_bits(void)
{
    static _Atomic uint64_t draws;
    /* The address differs between processes, as far as the kernel lays them out at random. */
    uint64_t seed[] = {clock_read(CLOCK_REALTIME), draws++, sampler.pid, (uintptr_t)&draws};
    return block_checksum(bytes_of(seed, sizeof seed));
}

void run_begin(void)
{
    sampler.run = (struct run){
        .stream = random_bits() | 1,
        .start_time = record_time(),
        .accounted = clock_read(CLOCK_PROCESS_CPUTIME_ID),
        .parent_pid = KERNEL(getppid),
        .uid = KERNEL(geteuid),
    };
}

void run_count(enum counter counter, uint64_t amount)
{
    sampler.run.counters[counter] += amount;
}

void run_count_unseen_threads(void)
{
    int64_t total = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    int64_t missing = total - sampler.run.accounted;
    /* Sampled time strays from the truth by chance, and a thread's birth and death are not seen. */
    if (missing > sample_period() + 50 * MILLISECOND + total / 20) {
        run_count(COUNTER_UNCOVERED_NANOSECONDS, missing);
        sampler.run.accounted += missing;
    }
}

void run_refused(enum refusal refusal, int error)
{
    int none = 0;
    atomic_compare_exchange_strong(&sampler.run.refusals[refusal], &none, error);
}

bool run_put_process(struct writer *writer)
{
    struct process_record process = {
        .pid = sampler.pid,
        .parent_pid = sampler.run.parent_pid,
        .uid = sampler.run.uid,
        .start_time = sampler.run.start_time,
        .frequency = sampler.settings.frequency,
        .wall_clock = sampler.settings.wall,
        .metrics = sampler.metrics | 1u << METRIC_TIME,
        .name = bytes_of_text(sampler.program, NAME_SIZE),
        .service = bytes_of_text(sampler.settings.service, NAME_SIZE),
        .host = bytes_of_text(sampler.host, NAME_SIZE),
        .runtime = bytes_of(sampler.runtime, sampler.runtime_size),
    };
    return record_put_process(writer, &process);
}
