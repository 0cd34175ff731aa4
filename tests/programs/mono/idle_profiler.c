/* --profile=idle asks for nothing, and so shows what Mono does under any profiler. */
#include <mono/metadata/profiler.h>

void mono_profiler_init_idle(const char *description);

void mono_profiler_init_idle(const char *description)
{
    (void)description;
    mono_profiler_create(NULL);
}
