/*
 * Times waits for locks, and charges each twice: to the waiter, and to the holder.
 *
 * A holder's stack is walked when it releases a lock that has waiters, so a lock that has none
 * costs no walk. The time that a waiter then takes to wake goes to the lock's next such release.
 */
#include "libprof/events.h"
#include "libprof/locks/accounts.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/threads/flush.h"
#include "libprof/signal/threads/waiting.h"
#include "libprof/thread_lifetime.h"

/* Every wait is recorded, up to this rate. Past it, long ones are, and a sample of the rest. */
#define EXACT_SPACING (2 * MILLISECOND)
#define EXACT_BURST   1000
#define LONG_WAIT     (500 * MICROSECOND)
#define THINNING_MAX  256

/* A wait this short can end before the holder has seen it. */
#define RACE_MAX (100 * MICROSECOND)

static bool is_within_rate(_Atomic int64_t *free_at)
{
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE), at = *free_at;
    if (at - now > EXACT_BURST * EXACT_SPACING)
        return false;
    *free_at = LARGER(at, now) + EXACT_SPACING;
    return true;
}

/* How many such waits this one stands for: 0 if it is left out. */
static uint64_t weigh(enum metric metric, int64_t nanoseconds)
{
    static _Atomic int64_t free_at[METRIC_COUNT];
    if (nanoseconds >= LONG_WAIT || is_within_rate(&free_at[metric]))
        return 1;
    uint64_t one_in = SMALLER(LONG_WAIT / nanoseconds, THINNING_MAX);
    return random_bits() % one_in ? 0 : one_in;
}

/* "mutex at 0x5581a2c0". The text has room. */
static void name_by_address(char *text, const struct prof_release *wait)
{
    uintptr_t address = (uintptr_t)wait->lock;
    text = stpcpy(stpcpy(text, wait->name), " at 0x");
    for (int shift = (63 - __builtin_clzll(address | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[address >> shift & 15];
    *text = '\0';
}

/* A lock in a module's data is a frame like any other, which the reader names by its symbol. */
static void walk(struct thread *self, const struct prof_release *wait, const void *wrapper,
                 char *name)
{
    if (wait->is_monitor) {
        event_walk(self, wait->name, NULL);
        return;
    }
    uintptr_t address = (uintptr_t)wait->lock;
    struct module_span module = module_find_data(address, &self->unwinder.module_scratch);
    if (!module.id)
        name_by_address(name, wait);
    event_walk(self, module.id ? wait->name : name, wrapper);
    if (module.id)
        self->walked.trace.frames[0] = frame_make(module.id, address - module.start);
}

/* A holder that was not seen has no stack: its sample has only the lock. */
static void record(enum metric metric, const struct prof_release *wait, const void *wrapper,
                   bool has_stack)
{
    if (wait->nanoseconds <= 0 || !is_sampling() || run_is_paused())
        return;
    uint64_t count = weigh(metric, wait->nanoseconds);
    struct thread *self = current_thread;
    if (!count)
        return;
    /* To give it a slot now could call malloc, and this may be the lock that malloc holds. */
    if (!self) {
        run_count(COUNTER_DROPPED_NO_RING, 1);
        return;
    }
    ENTER_SECTION();
    lock(&self->locked);
    if (is_sampling()) {
        char name[64];
        struct sample sample = {.metric = metric,
                                .flags = SAMPLE_COUNTED,
                                .value = count * wait->nanoseconds,
                                .count = count,
                                .detail = metric == METRIC_LOCK ? wait->nanoseconds : 0};
        waiting_resume(self);
        unsigned ticket = jit_read_begin();
        walk(self, wait, wrapper, name);
        if (!has_stack) {
            self->walked.trace.depth = 1;
            self->walked.trace.end = WALK_COMPLETE;
        }
        self->identity.tid = self->tid;
        outbox_add(&self->outbox, &self->identity, &self->walked, &sample);
        jit_read_end(ticket);
        flush_if_due(self);
    }
    unlock(&self->locked);
}

static void open_account(struct prof_wait *wait)
{
    struct prof_release evicted = {0};
    wait->account = lock_account_join(wait, &evicted);
    wait->releases = wait->account ? wait->account->releases : 0;
    record(METRIC_HOLDER, &evicted, wait->wrapper, false);
}

void prof_wait_begin(struct prof_wait *wait)
{
    struct thread *self = is_sampling() ? current_thread : NULL;
    /* The locks that a monitor is made of are part of the wait for it. */
    if (!is_sampling() || (self && self->monitor_wait))
        return;
    wait->start = clock_read(CLOCK_MONOTONIC);
    if (wait->lock)
        open_account(wait);
    else if (self)
        self->monitor_wait = wait;
}

void prof_wait_place(const void *condition)
{
    struct prof_wait *wait = is_sampling() && current_thread ? current_thread->monitor_wait : NULL;
    if (wait && !wait->lock) {
        wait->lock = condition;
        open_account(wait);
    }
}

void prof_wait_end(struct prof_wait *wait, enum wait_outcome outcome)
{
    if (!wait->start)
        return;
    if (current_thread && current_thread->monitor_wait == wait)
        current_thread->monitor_wait = NULL;
    /* The clock may need a system call. Without it, the wait leaves the account as it found it. */
    int64_t now =
        is_dormant() || outcome == WAIT_REFUSED ? wait->start : clock_read(CLOCK_MONOTONIC);
    struct prof_release waited = {wait->lock, wait->name, !wait->wrapper, now - wait->start};
    struct prof_release unclaimed = waited;
    struct lock_account *account = wait->account;
    if (account) {
        /* No release was seen if the holder is another process, or has died. */
        bool is_unseen = outcome == WAIT_ACQUIRED && account->releases == wait->releases &&
                         waited.nanoseconds > RACE_MAX;
        unclaimed.nanoseconds = is_unseen ? lock_account_take(account, now, waited.nanoseconds) : 0;
        lock_account_leave(account, now, outcome == WAIT_GAVE_UP);
    }
    wait->start = 0;
    record(METRIC_LOCK, &waited, wait->wrapper, true);
    record(METRIC_HOLDER, &unclaimed, wait->wrapper, false);
}

struct prof_release prof_release_begin(const void *lock)
{
    return is_sampling() ? lock_accounts_settle(lock) : (struct prof_release){0};
}

void prof_release_end(const struct prof_release *release, const void *wrapper)
{
    record(METRIC_HOLDER, release, wrapper, true);
}
