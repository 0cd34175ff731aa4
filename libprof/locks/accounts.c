#include "libprof/locks/accounts.h"

#include "libprof/signal/os/kernel.h"

#define WAYS 4

/*
 * A state holds the count of waiters, two flags, and a balance in its high bits. A waiter subtracts
 * the time when it comes, and adds the time when it goes. So what is owed at any moment is the
 * balance plus that moment for each waiter. The sums wrap, and hold 26 days in units of 64 ns.
 */
#define WAITERS       0xffffu
#define IS_ABANDONED  0x10000u /* a waiter gave up, and left the filter raised */
#define IS_CHANGING   0x20000u /* to another lock */
#define BALANCE_SHIFT 18
#define UNIT          64

_Atomic uint32_t prof_wait_filter[1 << LOCK_HASH_BITS];

static struct lock_account accounts[1 << LOCK_HASH_BITS][WAYS];
static _Atomic bool was_used;

static uint64_t as_balance(int64_t time)
{
    return (uint64_t)(time / UNIT) << BALANCE_SHIFT;
}

static int64_t owed(uint64_t state, int64_t now)
{
    int64_t units = (int64_t)(state + (state & WAITERS) * as_balance(now)) >> BALANCE_SHIFT;
    return LARGER(units, 0) * UNIT;
}

static _Atomic uint32_t *filter_of(const struct lock_account *account)
{
    return &prof_wait_filter[(account - &accounts[0][0]) / WAYS];
}

static bool join(struct lock_account *account, const struct prof_wait *wait)
{
    uint64_t state = account->state, added = 1 - as_balance(wait->start);
    do {
        if (account->lock != wait->lock || state & IS_CHANGING || (state & WAITERS) == WAITERS)
            return false;
    } while (!atomic_compare_exchange_weak(&account->state, &state, state + added));
    if (account->lock != wait->lock) {
        /* It changed hands, and came back to the same state. */
        account->state -= added;
        return false;
    }
    account->name = wait->name;
    account->is_monitor = !wait->wrapper;
    return true;
}

static bool evict(struct lock_account *account, const struct prof_wait *wait,
                  struct prof_release *evicted)
{
    uint64_t state = account->state;
    if (state & (WAITERS | IS_CHANGING) ||
        !atomic_compare_exchange_strong(&account->state, &state, IS_CHANGING))
        return false;
    *evicted =
        (struct prof_release){account->lock, account->name, account->is_monitor, owed(state, 0)};
    if (state & IS_ABANDONED)
        --*filter_of(account);
    account->lock = wait->lock;
    account->name = wait->name;
    account->is_monitor = !wait->wrapper;
    account->state += 1 - as_balance(wait->start) - IS_CHANGING;
    return true;
}

struct lock_account *lock_account_join(const struct prof_wait *wait, struct prof_release *evicted)
{
    struct lock_account *ways = accounts[address_hash((uintptr_t)wait->lock, LOCK_HASH_BITS)];
    struct lock_account *found = NULL;
    if (!was_used)
        was_used = true;
    for (int way = 0; way < WAYS && !found; way++)
        found = join(&ways[way], wait) ? &ways[way] : NULL;
    for (int way = 0; way < WAYS && !found; way++)
        found = !ways[way].state && evict(&ways[way], wait, evicted) ? &ways[way] : NULL;
    for (int way = 0; way < WAYS && !found; way++)
        found = evict(&ways[way], wait, evicted) ? &ways[way] : NULL;
    if (found)
        ++*filter_of(found);
    return found;
}

void lock_account_leave(struct lock_account *account, int64_t now, bool gave_up)
{
    if (!gave_up || atomic_fetch_or(&account->state, IS_ABANDONED) & IS_ABANDONED)
        --*filter_of(account);
    account->state += as_balance(now) - 1;
}

int64_t lock_account_take(struct lock_account *account, int64_t now, int64_t limit)
{
    uint64_t state = account->state;
    int64_t taken;
    do {
        taken = state & IS_CHANGING ? 0 : SMALLER(owed(state, now), limit);
    } while (!atomic_compare_exchange_weak(&account->state, &state, state - as_balance(taken)));
    return taken;
}

/* Two threads can open an account for one lock at the same moment. */
struct prof_release lock_accounts_settle(const void *lock)
{
    struct prof_release release = {.lock = lock};
    struct lock_account *ways = accounts[address_hash((uintptr_t)lock, LOCK_HASH_BITS)];
    for (struct lock_account *account = ways; account < ways + WAYS; account++) {
        if (account->lock != lock || !(account->state & (WAITERS | IS_ABANDONED)))
            continue;
        release.name = account->name;
        release.is_monitor = account->is_monitor;
        release.nanoseconds += lock_account_take(account, clock_read(CLOCK_MONOTONIC), INT64_MAX);
        account->releases++;
        if (account->state & IS_ABANDONED &&
            atomic_fetch_and(&account->state, ~(uint64_t)IS_ABANDONED) & IS_ABANDONED)
            --*filter_of(account);
    }
    return release;
}

void lock_accounts_after_fork(void)
{
    if (!was_used)
        return;
    memset(accounts, 0, sizeof accounts);
    memset((void *)prof_wait_filter, 0, sizeof prof_wait_filter);
    was_used = false;
}
