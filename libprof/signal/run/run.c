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
    /*
     * While sampling, the CPU time spent paused so far. While paused it is negative: -1 minus the
     * CPU time spent not paused. One word holds both, so that it is read atomically.
     */
    _Atomic int64_t pause_state;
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
    if (run_is_paused())
        return;
    run.charged = run_cpu_time();
    run.counters[COUNTER_STARTUP_NANOSECONDS] = run.charged;
}

uint64_t run_stream(void)
{
    return run.stream;
}

uint64_t run_start_time(void)
{
    return run.start_time;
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

bool run_is_paused(void)
{
    return run.pause_state < 0;
}

static int64_t paused_time(int64_t state, int64_t cpu_time)
{
    return state < 0 ? LARGER(cpu_time + state + 1, 0) : state;
}

void run_set_paused(bool paused)
{
    if (paused == run_is_paused())
        return;
    /* A run that is paused from its start has no start-up to show. */
    int64_t cpu_time = run.charged || !paused ? run_cpu_time() : run.pause_state;
    int64_t so_far = paused_time(run.pause_state, cpu_time);
    run.pause_state = paused ? -1 - LARGER(cpu_time - so_far, 0) : so_far;
    run_balance();
}

void run_balance(void)
{
    int64_t state = run.pause_state, cpu_time = run_cpu_time();
    int64_t paused = paused_time(state, cpu_time);
    run.counters[COUNTER_CPU_NANOSECONDS] = cpu_time;
    run.counters[COUNTER_PAUSED_NANOSECONDS] = paused;
    run.counters[COUNTER_CHARGED_NANOSECONDS] = run.charged + paused;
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
        .frequency = described->frequency,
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
