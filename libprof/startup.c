#include "libprof/startup.h"

#include "libprof/signal/os/kernel.h"

#include <sys/time.h>

/* More than this is the work of an earlier program that we did not see. */
#define STARTUP_MAX (500 * MILLISECOND)

/* -1 if the program is using the timer. */
static int64_t read_mark(void)
{
    struct itimerval timer = {0};
    KERNEL(getitimer, ITIMER_VIRTUAL, &timer);
    if (timerisset(&timer.it_value))
        return -1;
    return timer.it_interval.tv_sec * SECOND + timer.it_interval.tv_usec * MICROSECOND;
}

static void write_mark(int64_t cpu_time)
{
    struct itimerval timer = {.it_interval = {cpu_time / SECOND, cpu_time % SECOND / MICROSECOND}};
    KERNEL(setitimer, ITIMER_VIRTUAL, &timer, NULL);
}

int64_t startup_origin(void)
{
    int64_t mark = read_mark();
    if (mark > 0)
        write_mark(0);
    int64_t now = cpu_time_read(CLOCK_PROCESS_CPUTIME_ID);
    return mark < 0 || mark > now || now - mark > STARTUP_MAX ? now : mark;
}

void startup_leave_mark(int64_t cpu_time)
{
    if (read_mark() >= 0)
        write_mark(cpu_time);
}
