/*
 * For each lock that is waited for, the waiting that no holder has been charged with yet.
 *
 * None of it takes a lock or makes a system call. Signals are not blocked here, so a collector may
 * stop a thread at any point, and then use the same account. Times are monotonic nanoseconds.
 */
#ifndef LIBPROF_LOCKS_ACCOUNTS_H
#define LIBPROF_LOCKS_ACCOUNTS_H

#include "libprof/companion.h"

struct lock_account {
    _Atomic uint64_t state; /* the waiters and the time, which must change together */
    const void *_Atomic lock;
    const char *_Atomic name;
    _Atomic uint32_t releases; /* that found it */
    _Atomic bool is_monitor;
};

/*
 * Adds a waiter, as of the wait's start. NULL if too many locks of that hash have waiters. If an
 * idle account had to make room, `evicted` is what that still owed.
 */
struct lock_account *lock_account_join(const struct prof_wait *wait, struct prof_release *evicted);

/* If the waiter `gave_up`, the holder still has the lock, and its release will find the account. */
void lock_account_leave(struct lock_account *account, int64_t now, bool gave_up);

/* Takes at most `limit` of what is owed. */
int64_t lock_account_take(struct lock_account *account, int64_t now, int64_t limit);

/* Takes all that the lock owes. */
struct prof_release lock_accounts_settle(const void *lock);

void lock_accounts_after_fork(void);

#endif
