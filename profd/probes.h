/* Fires a probe of profd/probes.d. Each is one no-op instruction until a tracer attaches. */
#ifndef PROFD_PROBES_H
#define PROFD_PROBES_H

#include "config.h"

#ifdef ENABLE_PROBES
#include "profd/probes.gen.h"
#define PROBE(name, ...) PROFD_##name(__VA_ARGS__)
#else
#define PROBE(name, ...) ((void)0)
#endif

#endif
