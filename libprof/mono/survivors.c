/* It takes no lock: a thread that waited for one could hold up a collection that stops its holder.
 */
#include "libprof/mono/survivors.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/mono-gc.h>
#include <mono/metadata/profiler.h>
#include <stdlib.h>

/* Mono frees the handles of a domain that it unloads, and then gives their numbers to others. */
struct domain {
    struct domain *next;
    MonoDomain *domain;
    _Atomic bool is_unloading;
};

struct survivor {
    struct survivor *next;
    const struct domain *domain; /* NULL for the root */
    uint32_t handle;
    bool is_confirmed;
};

static struct domain *_Atomic domains; /* the newest first, since addresses are used again */
static struct survivor *_Atomic newborn;
static _Atomic bool has_collected, has_collected_old, is_sweeping, is_shutting_down;
static struct survivor *young, *old; /* for the thread that sweeps */

#define PUSH(list, item)                                                                           \
    for ((item)->next = *(list); !atomic_compare_exchange_weak(list, &(item)->next, item);)

static struct domain *find_domain(MonoDomain *domain)
{
    struct domain *found = domain == mono_get_root_domain() ? NULL : domains;
    while (found && found->domain != domain)
        found = found->next;
    return found;
}

static void on_domain_loading(MonoProfiler *unused, MonoDomain *domain)
{
    (void)unused;
    struct domain *added = calloc(1, sizeof *added);
    if (!added) {
        is_shutting_down = true;
        return;
    }
    added->domain = domain;
    PUSH(&domains, added);
}

static void on_domain_unloading(MonoProfiler *unused, MonoDomain *domain)
{
    (void)unused;
    struct domain *found = find_domain(domain);
    if (found)
        found->is_unloading = true;
}

/* What the runtime frees as it shuts down was still live at the program's end. */
static void on_shutdown(MonoProfiler *unused)
{
    (void)unused;
    is_shutting_down = true;
}

void survivors_add(MonoObject *object, struct prof_block block)
{
    struct survivor *survivor = malloc(sizeof *survivor);
    if (!survivor)
        return;
    block.address = (uintptr_t)survivor;
    block.is_unconfirmed =
        is_shutting_down || mono_gc_get_generation(object) < mono_gc_max_generation();
    if (!prof_block_add(&block)) {
        free(survivor);
        return;
    }
    *survivor = (struct survivor){.domain = find_domain(mono_object_get_domain(object)),
                                  .is_confirmed = !block.is_unconfirmed};
    /* One that tracks resurrection, since an object that awaits its finalizer still takes memory.
     */
    if (!is_shutting_down)
        survivor->handle = mono_gchandle_new_weakref(object, true);
    PUSH(&newborn, survivor);
}

static bool is_unloaded(const struct survivor *survivor)
{
    return survivor->domain && survivor->domain->is_unloading;
}

/* -1 if it has been collected. Apart, so that no pointer to the object stays in a live frame. */
__attribute__((noinline)) static int generation_of(const struct survivor *survivor)
{
    MonoObject *object = is_unloaded(survivor) ? NULL : mono_gchandle_get_target(survivor->handle);
    return object ? mono_gc_get_generation(object) : -1;
}

static void sweep(struct survivor *list)
{
    for (struct survivor *survivor, *next = list; (survivor = next) && !is_shutting_down;) {
        next = survivor->next;
        int generation = generation_of(survivor);
        if (generation < 0) {
            prof_block_remove((uintptr_t)survivor);
            if (!is_unloaded(survivor))
                mono_gchandle_free(survivor->handle);
            free(survivor);
            continue;
        }
        if (!survivor->is_confirmed)
            prof_block_confirm((uintptr_t)survivor);
        survivor->is_confirmed = true;
        struct survivor **kept = generation < mono_gc_max_generation() ? &young : &old;
        survivor->next = *kept;
        *kept = survivor;
    }
}

/* The collector scans stacks conservatively, so what we leave on this one could pin an object. */
__attribute__((noinline)) static void wipe_stack(void)
{
    volatile uintptr_t words[256];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = 0;
}

/* Another thread may collect while this one sweeps. It then leaves its sweep to this one. */
static void sweep_all(void)
{
    while (has_collected && !is_shutting_down && !atomic_exchange(&is_sweeping, true)) {
        has_collected = false;
        struct survivor *was_young = young;
        young = NULL;
        if (atomic_exchange(&has_collected_old, false)) {
            struct survivor *was_old = old;
            old = NULL;
            sweep(was_old);
        }
        sweep(was_young);
        sweep(atomic_exchange(&newborn, NULL));
        wipe_stack();
        is_sweeping = false;
    }
}

static void on_gc_event(MonoProfiler *unused, MonoProfilerGCEvent event, uint32_t generation,
                        mono_bool is_serial)
{
    (void)unused, (void)is_serial;
    if (event == MONO_GC_EVENT_END) {
        if (generation >= (uint32_t)mono_gc_max_generation())
            has_collected_old = true;
        has_collected = true;
    } else if (event == MONO_GC_EVENT_POST_START_WORLD_UNLOCKED) {
        sweep_all();
    }
}

void survivors_watch(void)
{
    /* A profiler has one callback for each event, and the agent's own are taken. */
    MonoProfilerHandle profiler = mono_profiler_create(NULL);
    mono_profiler_set_domain_loading_callback(profiler, on_domain_loading);
    mono_profiler_set_domain_unloading_callback(profiler, on_domain_unloading);
    mono_profiler_set_runtime_shutdown_begin_callback(profiler, on_shutdown);
    mono_profiler_set_gc_event_callback(profiler, on_gc_event);
}
