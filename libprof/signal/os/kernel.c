#include "libprof/signal/os/kernel.h"

int (*true_clock_gettime)(clockid_t clock, struct timespec *time) = clock_gettime;
