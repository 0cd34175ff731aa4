#include "libprof/signal/run/state.h"

_Atomic enum state libprof_state;
bool wrappers_are_reached;
