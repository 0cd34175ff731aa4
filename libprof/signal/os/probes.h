/* Fires a probe of libprof/probes.d. Each is one no-op instruction until a tracer attaches. */
#ifndef LIBPROF_SIGNAL_OS_PROBES_H
#define LIBPROF_SIGNAL_OS_PROBES_H

#include "config.h"

#ifdef ENABLE_PROBES
#include "libprof/probes.gen.h"
#define PROBE(name, ...) LIBPROF_##name(__VA_ARGS__)
#else
#define PROBE(name, ...) ((void)0)
#endif

#endif
