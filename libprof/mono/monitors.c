#include "libprof/mono/monitors.h"

#include "libprof/companion.h"
#include "libprof/mono/classes.h"

#include <stdlib.h>
#include <string.h>

/* The name of a class that has been waited for. A holder may use it at any later time. */
struct kept_name {
    struct kept_name *next;
    char text[];
};

static struct kept_name *_Atomic kept_names;
static _Thread_local struct prof_wait wait;

static const char *lasting_name(MonoObject *object)
{
    struct name name;
    name_class_of(&name, object);
    for (struct kept_name *kept = kept_names; kept; kept = kept->next) {
        if (!strcmp(kept->text, name.text))
            return kept->text;
    }
    size_t size = strlen(name.text) + 1;
    struct kept_name *added = malloc(sizeof *added + size);
    if (!added)
        return "monitor";
    memcpy(added->text, name.text, size);
    for (added->next = kept_names; !atomic_compare_exchange_weak(&kept_names, &added->next, added);)
        continue;
    return added->text;
}

static void on_contention(MonoProfiler *unused, MonoObject *object)
{
    (void)unused;
    prof_wait_end(&wait, WAIT_REFUSED); /* in case Mono did not announce the end of the last */
    wait = (struct prof_wait){.name = lasting_name(object)};
    prof_wait_begin(&wait);
}

static void on_acquired(MonoProfiler *unused, MonoObject *object)
{
    (void)unused, (void)object;
    prof_wait_end(&wait, WAIT_ACQUIRED);
}

static void on_failed(MonoProfiler *unused, MonoObject *object)
{
    (void)unused, (void)object;
    prof_wait_end(&wait, WAIT_GAVE_UP);
}

void monitors_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_monitor_contention_callback(profiler, on_contention);
    mono_profiler_set_monitor_acquired_callback(profiler, on_acquired);
    mono_profiler_set_monitor_failed_callback(profiler, on_failed);
}
