#include "libprof/signal/run/run.h"

#include "format/block.h"
#include "libprof/signal/os/kernel.h"

struct process_description process_description;

static struct run {
    uint64_t stream;
    uint64_t start_time;
    pid_t pid;
    pid_t parent_pid;
    uid_t uid;
    int64_t cpu_origin;
    _Atomic int64_t charged;
    _Atomic uint64_t counters[COUNTER_COUNT];
    _Atomic int obstacles[OBSTACLE_COUNT]; /* the errno plus one, or 0 */
} run;

uint64_t random_bits(void)
{
    static _Atomic uint64_t draws;
    /* The address differs between processes, as far as the kernel lays them out at random. */
    uint64_t seed[] = {clock_read(CLOCK_REALTIME), draws++, run.pid, (uintptr_t)&draws};
    return block_checksum(bytes_of(seed, sizeof seed));
}

void run_begin(int64_t cpu_origin)
{
    run = (struct run){
        .start_time = record_time(),
        .pid = KERNEL(getpid),
        .parent_pid = KERNEL(getppid),
        .uid = KERNEL(geteuid),
        .cpu_origin = cpu_origin,
    };
    run.stream = random_bits() | 1;
}

void run_count_startup(void)
{
    run.charged = run_cpu_time();
    run.counters[COUNTER_STARTUP_NANOSECONDS] = run.charged;
}

uint64_t run_stream(void)
{
    return run.stream;
}

pid_t run_pid(void)
{
    return run.pid;
}

uid_t run_first_uid(void)
{
    return run.uid;
}

int64_t run_cpu_origin(void)
{
    return run.cpu_origin;
}

int64_t run_cpu_time(void)
{
    return LARGER(cpu_time_read(CLOCK_PROCESS_CPUTIME_ID) - run.cpu_origin, 0);
}

void run_count(enum counter counter, uint64_t amount)
{
    run.counters[counter] += amount;
}

uint64_t run_counter(enum counter counter)
{
    return run.counters[counter];
}

void run_charge(int64_t nanoseconds)
{
    run.charged += nanoseconds;
}

void run_balance(void)
{
    run.counters[COUNTER_CPU_NANOSECONDS] = run_cpu_time();
    run.counters[COUNTER_CHARGED_NANOSECONDS] = run.charged;
}

void run_note_obstacle(enum obstacle kind, int error)
{
    int none = 0;
    atomic_compare_exchange_strong(&run.obstacles[kind], &none, error + 1);
}

bool run_obstacle(enum obstacle kind, struct obstacle_record *record)
{
    int noted = run.obstacles[kind];
    if (noted)
        *record = (struct obstacle_record){record_time(), kind, noted - 1};
    return noted;
}

bool run_put_process(struct writer *writer)
{
    const struct process_description *described = &process_description;
    struct process_record process = {
        .pid = run.pid,
        .parent_pid = run.parent_pid,
        .uid = run.uid,
        .start_time = run.start_time,
        .frequency = settings.frequency,
        .wall_clock = settings.wall,
        .metrics = described->metrics | 1u << METRIC_TIME,
        .name = bytes_of_text(described->program, NAME_SIZE),
        .service =
            bytes_of_text(settings.service[0] ? settings.service : described->program, NAME_SIZE),
        .host = bytes_of_text(described->host, NAME_SIZE),
        .runtime = bytes_of(described->runtime, described->runtime_size),
    };
    return record_put_process(writer, &process);
}
