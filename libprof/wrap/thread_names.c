/* Tells handlers when a thread's name may have changed, so that they seldom have to ask. */
#include "libprof/signal/sampler.h"
#include "libprof/wrap/next.h"

#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>

WRAPPER(int, pthread_setname_np, pthread_t thread, const char *name)
{
    int result = NEXT(pthread_setname_np)(thread, name);
    sampler.renamings++;
    return result;
}

/* Like libc, it passes on four arguments whether or not they were given. */
WRAPPER(int, prctl, int option, ...)
{
    unsigned long arguments[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < 4; i++)
        arguments[i] = va_arg(rest, unsigned long);
    va_end(rest);
    int result = NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
    if (option == PR_SET_NAME)
        sampler.renamings++;
    return result;
}
