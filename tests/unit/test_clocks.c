/*
 * The clocks' arithmetic, against a seeded model of the kernel. The model knows where each
 * microsecond really went, and the charges must agree with it.
 */
#include "libprof/signal/clocks/cpu_account.h"
#include "libprof/signal/clocks/wall_account.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND      (1000 * MILLISECOND)
#define STEP        (20 * MICROSECOND)

enum activity {
    IN_USER,
    IN_KERNEL,
    BLOCKING, /* in user mode, with our signal blocked */
    OFF_CPU,
    STOLEN, /* the hypervisor has the CPU: perf's clock runs on, and the thread's does not */
    ACTIVITIES
};

/* A thread does each activity in turn, for a random time with this mean. */
struct workload {
    int64_t mean[ACTIVITIES];
    int64_t dodges_from; /* unless 0: then, for a second, it leaves the CPU just before each tick */
};

struct machine {
    int64_t period;
    int64_t tick;
};

struct books {
    int64_t truth[ACTIVITIES];
    int64_t charged[ACTIVITIES]; /* to where the signal found the thread; BLOCKING is written off */
    int64_t heaviest;
};

struct thread {
    struct machine machine;
    struct books *books;
    struct cpu_account account;
    struct cpu_reading clocks;
    int64_t expiry;      /* of the timer, on the exact clock */
    int64_t interval;    /* of the timer */
    int64_t perf_due_in; /* on perf's clock */
    bool timer_pending;
    bool perf_pending;
    enum activity raised_in;
};

static const struct machine machines[] = {
    {SECOND / 99, 4 * MILLISECOND},  {SECOND / 250, 4 * MILLISECOND},
    {SECOND / 999, 4 * MILLISECOND}, {SECOND / 4000, 4 * MILLISECOND},
    {SECOND / 999, MILLISECOND},     {SECOND / 999, 10 * MILLISECOND},
};

#define FOR_EACH_MACHINE(name)                                                                     \
    for (const struct machine *(name) = machines; (name) < *(&machines + 1); (name)++)

static unsigned short seed[3];
static int64_t now;

static uint64_t random_below(int64_t limit)
{
    return (uint64_t)(erand48(seed) * (double)limit);
}

static void book(struct thread *thread, enum activity where, struct cpu_charge charge)
{
    struct books *books = thread->books;
    books->charged[charge.in_kernel ? IN_KERNEL : where] += charge.nanoseconds;
    books->charged[BLOCKING] += charge.blocked;
    if (charge.nanoseconds > books->heaviest)
        books->heaviest = charge.nanoseconds;
}

/* As cpu_clock.c answers the timer. The kernel counts its overruns at delivery. */
static void deliver_timer(struct thread *thread)
{
    struct cpu_account *account = &thread->account;
    int overruns = (int)((thread->clocks.exact - thread->expiry) / thread->interval);
    thread->expiry += (overruns + 1) * thread->interval;
    enum activity where = thread->raised_in == IN_KERNEL ? IN_KERNEL : IN_USER;
    if (account->has_perf) {
        if (!cpu_account_pass_user_tick(account, thread->clocks.user))
            book(thread, where, cpu_account_tick(account, thread->clocks, true));
        return;
    }
    bool reads = cpu_account_timer_needs_reading(account, overruns);
    book(thread, where, cpu_account_timer(account, overruns, reads ? &thread->clocks : NULL));
    if (cpu_account_wants_perf(account)) {
        cpu_account_add_perf(account, thread->clocks);
        thread->perf_due_in = cpu_account_perf_period(account);
        thread->interval = MICROSECOND;
        thread->expiry = thread->clocks.exact + MICROSECOND;
    }
}

static void deliver(struct thread *thread)
{
    if (thread->perf_pending)
        book(thread, IN_USER, cpu_account_perf(&thread->account));
    if (thread->timer_pending)
        deliver_timer(thread);
    thread->perf_pending = thread->timer_pending = false;
}

static void step(struct thread *thread, enum activity activity)
{
    now += STEP;
    thread->books->truth[activity] += STEP;
    if (activity != OFF_CPU && thread->account.has_perf && (thread->perf_due_in -= STEP) <= 0) {
        thread->perf_due_in += cpu_account_perf_period(&thread->account);
        thread->perf_pending |= activity != IN_KERNEL;
    }
    if (activity == OFF_CPU || activity == STOLEN)
        return;
    thread->clocks.exact += STEP;
    if (now % thread->machine.tick == 0) {
        *(activity == IN_KERNEL ? &thread->clocks.system : &thread->clocks.user) +=
            thread->machine.tick;
        if (thread->clocks.exact >= thread->expiry && !thread->timer_pending) {
            thread->timer_pending = true;
            thread->raised_in = activity;
        }
    }
    if (activity == IN_USER)
        deliver(thread);
}

static void run_thread(struct machine machine, const struct workload *workload, int64_t cpu_time,
                       struct books *books)
{
    struct thread thread = {machine, books,
                            cpu_account_open(machine.period, machine.tick, (struct cpu_reading){0}),
                            .perf_pending = false};
    thread.expiry = cpu_account_first_expiry(&thread.account, random_below(INT64_MAX / 2));
    thread.interval = cpu_account_timer_period(&thread.account);
    for (enum activity activity = 0; thread.clocks.exact < cpu_time;
         activity = (activity + 1) % ACTIVITIES) {
        int64_t end = now + (int64_t)random_below(2 * workload->mean[activity]);
        while (now < end && thread.clocks.exact < cpu_time) {
            bool dodges = workload->dodges_from && thread.clocks.exact >= workload->dodges_from &&
                          thread.clocks.exact < workload->dodges_from + SECOND &&
                          (now + STEP) % machine.tick == 0;
            step(&thread, dodges ? OFF_CPU : activity);
        }
    }
}

static struct books run(struct machine machine, struct workload workload, int threads,
                        int64_t cpu_time_each)
{
    struct books books = {0};
    seed[0] = seed[1] = seed[2] = 1;
    for (int i = 0; i < threads; i++) {
        now += (int64_t)random_below(machine.tick / STEP) * STEP;
        run_thread(machine, &workload, cpu_time_each, &books);
    }
    return books;
}

static int64_t cpu_time(const int64_t *by_activity)
{
    return by_activity[IN_USER] + by_activity[IN_KERNEL] + by_activity[BLOCKING];
}

/* The total is within `total_error` of the truth, and each part within `part_error` of the total.
 */
static void assert_balanced(const struct books *books, double total_error, double part_error)
{
    double total = (double)cpu_time(books->truth);
    assert_float_equal((double)cpu_time(books->charged) / total, 1, total_error);
    for (enum activity part = IN_USER; part <= BLOCKING; part++)
        assert_float_equal((double)books->charged[part] / total, (double)books->truth[part] / total,
                           part_error);
}

static void plain_work_is_charged_exactly(void **state)
{
    (void)state;
    FOR_EACH_MACHINE(machine)
    {
        struct books books = run(*machine, (struct workload){.mean = {SECOND}}, 1, 10 * SECOND);
        assert_balanced(&books, 0.002, 0.002);
    }
}

static void time_in_the_kernel_gets_its_share(void **state)
{
    (void)state;
    const struct workload workloads[] = {
        {.mean = {200 * MICROSECOND, 100 * MICROSECOND}},
        {.mean = {100 * MILLISECOND, 100 * MILLISECOND}},
    };
    FOR_EACH_MACHINE(machine)
    {
        for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
            struct books books = run(*machine, workloads[i], 1, 20 * SECOND);
            assert_balanced(&books, 0.01, 0.025);
        }
    }
}

/*
 * The timer's overruns are counted up to the end of a system call, and not up to its last tick. So
 * without perf, each call that meets a tick can take half a tick from what follows it.
 */
static void calls_about_as_long_as_a_tick_take_at_most_half_a_tick_too_much(void **state)
{
    (void)state;
    struct workload workload = {.mean = {3 * MILLISECOND, 5 * MILLISECOND, 0, 2 * MILLISECOND}};
    FOR_EACH_MACHINE(machine)
    {
        struct books books = run(*machine, workload, 1, 20 * SECOND);
        double half_a_tick_a_call = (double)machine->tick / 2 / (8 * MILLISECOND);
        assert_balanced(&books, 0.01,
                        machine->period < 2 * MILLISECOND ? 0.01 : half_a_tick_a_call);
    }
}

static void stolen_time_is_not_charged(void **state)
{
    (void)state;
    struct workload workload = {.mean = {[IN_USER] = 2 * MILLISECOND, [STOLEN] = MILLISECOND}};
    FOR_EACH_MACHINE(machine)
    {
        struct books books = run(*machine, workload, 1, 10 * SECOND);
        assert_balanced(&books, 0.01, 0.01);
    }
}

static void time_with_the_signal_blocked_is_written_off(void **state)
{
    (void)state;
    struct workload workload = {.mean = {[IN_USER] = SECOND / 2, [BLOCKING] = SECOND / 2}};
    FOR_EACH_MACHINE(machine)
    {
        struct books books = run(*machine, workload, 1, 20 * SECOND);
        /* What the thread was doing at its end is never told. */
        assert_balanced(&books, 0.05, 0.05);
        assert_true(books.heaviest <= machine->period + 5 * machine->tick);
    }
}

static void threads_shorter_than_a_tick_get_their_share(void **state)
{
    (void)state;
    FOR_EACH_MACHINE(machine)
    {
        for (int64_t life = 700 * MICROSECOND; life < 20 * MILLISECOND; life *= 4) {
            struct books books = run(*machine, (struct workload){.mean = {SECOND}},
                                     (int)(100 * SECOND / life), life);
            assert_balanced(&books, 0.05, 0.05);
        }
        struct workload mixed = {.mean = {100 * MICROSECOND, 100 * MICROSECOND}};
        struct books books = run(*machine, mixed, 3000, 30 * MILLISECOND);
        /* Its first sample is a whole tick, which perf makes up for out of user time alone. */
        assert_balanced(&books, 0.04, (double)machine->tick / 2 / (30 * MILLISECOND));
    }
}

/* On a busy machine a thread can miss many ticks. That time is no one function's. */
static void a_thread_that_met_no_tick_gets_no_heavy_sample(void **state)
{
    (void)state;
    FOR_EACH_MACHINE(machine)
    {
        struct books books = run(*machine, (struct workload){{SECOND}, STEP}, 1, 2 * SECOND);
        int ticks = machine->period < 2 * MILLISECOND ? 3 : 4;
        assert_true(books.heaviest <= machine->period + ticks * machine->tick);
        assert_true(cpu_time(books.charged) - books.charged[BLOCKING] <= 2 * SECOND);
        assert_true(cpu_time(books.charged) >= SECOND * 99 / 100);
        struct workload later = {{100 * MICROSECOND, 100 * MICROSECOND}, 20 * MILLISECOND};
        assert_true(run(*machine, later, 1, 2 * SECOND).heaviest <=
                    machine->period + 5 * machine->tick);
    }
}

static void the_wall_clock_makes_up_for_missed_ticks_only_once(void **state)
{
    (void)state;
    const int64_t tick = 4 * MILLISECOND, period = 10 * MILLISECOND;
    struct cpu_account account = cpu_account_open(period, tick, (struct cpu_reading){0});
    int64_t charged = 0;
    for (int64_t exact = 0; exact <= SECOND; exact += period)
        charged += cpu_account_catch_up(&account, exact, period);
    assert_in_range(charged, SECOND - 2 * period, SECOND);
    struct cpu_reading late = {SECOND, tick, 0};
    charged += cpu_account_timer(&account, SECOND / period - 1, &late).nanoseconds;
    assert_in_range(charged, SECOND - period, SECOND + period);
}

static void waits_add_up_to_the_time_off_the_cpu(void **state)
{
    (void)state;
    seed[0] = 2;
    const int64_t period = 10 * MILLISECOND;
    struct wall_reading reading = {SECOND, MILLISECOND};
    struct wall_account account = wall_account_open(period, reading, random_below(SECOND));
    int64_t off_cpu = 0, charged = 0;
    for (int turn = 0; turn < 20000; turn++) {
        /* Every third turn is a system call that is busy, and so looks like a wait. */
        bool waits = turn % 3 == 0, looks_so = turn % 3 != 1;
        for (int64_t left = (int64_t)random_below(3 * period); left > 0;) {
            int64_t to_signal = wall_account_to_period_end(&account, reading.time);
            int64_t spent = left < to_signal ? left : to_signal;
            left -= spent;
            reading.time += spent;
            *(waits ? &off_cpu : &reading.cpu_time) += spent;
            if (spent == to_signal)
                charged += wall_account_charge(&account, reading, looks_so);
        }
    }
    assert_in_range(charged, off_cpu - 10 * period, off_cpu + period);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_work_is_charged_exactly),
        cmocka_unit_test(time_in_the_kernel_gets_its_share),
        cmocka_unit_test(calls_about_as_long_as_a_tick_take_at_most_half_a_tick_too_much),
        cmocka_unit_test(stolen_time_is_not_charged),
        cmocka_unit_test(time_with_the_signal_blocked_is_written_off),
        cmocka_unit_test(threads_shorter_than_a_tick_get_their_share),
        cmocka_unit_test(a_thread_that_met_no_tick_gets_no_heavy_sample),
        cmocka_unit_test(the_wall_clock_makes_up_for_missed_ticks_only_once),
        cmocka_unit_test(waits_add_up_to_the_time_off_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
