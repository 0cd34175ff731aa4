#include "libprof/signal/os/machine.h"

struct machine machine;
