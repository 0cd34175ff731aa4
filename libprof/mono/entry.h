/* What Mono calls for each --profile=stat[:OPTIONS], before the runtime starts. */
#ifndef LIBPROF_MONO_ENTRY_H
#define LIBPROF_MONO_ENTRY_H

__attribute__((visibility("default"))) void mono_profiler_init_stat(const char *description);

#endif
