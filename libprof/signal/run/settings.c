#include "libprof/signal/run/settings.h"

struct settings settings;
