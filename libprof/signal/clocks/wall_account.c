#include "libprof/signal/clocks/wall_account.h"

#include <sys/param.h>

struct wall_account wall_account_open(int64_t period, struct wall_reading now, uint64_t random)
{
    return (struct wall_account){period, now.time - (int64_t)(random % period),
                                 now.time - now.cpu_time};
}

int64_t wall_account_to_period_end(const struct wall_account *account, int64_t time)
{
    return account->period - (time - account->sampled_to) % account->period;
}

int64_t wall_account_charge(struct wall_account *account, struct wall_reading now,
                            bool may_have_waited)
{
    int64_t period = account->period;
    int64_t periods = MAX(now.time - account->sampled_to, 0) / period;
    account->sampled_to += periods * period;
    int64_t missing = now.time - now.cpu_time - account->off_charged;
    if (!may_have_waited || missing <= 0 || !now.cpu_time)
        return 0;
    int64_t weight = MIN(periods, howmany(missing, period)) * period;
    account->off_charged += weight;
    return weight;
}
