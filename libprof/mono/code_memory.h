/* Follows the chunks that Mono puts code in, and forgets their names when it frees them. */
#ifndef LIBPROF_MONO_CODE_MEMORY_H
#define LIBPROF_MONO_CODE_MEMORY_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

void code_memory_watch(MonoProfilerHandle profiler);

/* Whether the address is in code that the JIT compiler made. */
bool code_memory_is_compiled(const void *address);

/* True only the first time for each address. For code that is never unloaded. */
bool code_memory_first_sight(const void *address);

#endif
