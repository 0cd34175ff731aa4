/*
 * libc's own profiler installs its SIGPROF handler without calling our wrappers, so we move out of
 * its way.
 */
#include "libprof/next.h"
#include "libprof/sampling_signal.h"

#include <sys/gmon.h>
#include <sys/profil.h>

WRAPPER(void, __monstartup, unsigned long low, unsigned long high)
{
    sampling_signal_yield(signal_bit(SIGPROF));
    NEXT(__monstartup)(low, high);
}

WRAPPER(void, monstartup, unsigned long low, unsigned long high)
{
    wrapped___monstartup(low, high);
}

WRAPPER(int, profil, unsigned short *counts, size_t size, size_t offset, unsigned scale)
{
    sampling_signal_yield(signal_bit(SIGPROF));
    return NEXT(profil)(counts, size, offset, scale);
}

WRAPPER(int, sprofil, struct prof *regions, int count, struct timeval *period, unsigned flags)
{
    sampling_signal_yield(signal_bit(SIGPROF));
    return NEXT(sprofil)(regions, count, period, flags);
}
