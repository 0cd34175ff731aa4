#include "libprof/mono/code_memory.h"

#include "libprof/prof.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

struct chunk {
    uintptr_t start;
    size_t size;
};

/* Nothing of Mono's is called under this lock, so it has no place in Mono's lock order. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *chunks; /* these two are trees of tsearch */
static void *sighted;
static atomic_bool shutting_down;

/* Chunks that overlap are equal, so one byte finds the chunk around it. */
static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = left, *b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static struct chunk *find_chunk(const void *address)
{
    struct chunk **found = tfind(&(struct chunk){(uintptr_t)address, 1}, &chunks, compare_chunks);
    return found ? *found : NULL;
}

static void on_chunk_created(MonoProfiler *unused, const mono_byte *start, uintptr_t size)
{
    (void)unused;
    struct chunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return;
    *chunk = (struct chunk){(uintptr_t)start, size};
    pthread_mutex_lock(&lock);
    struct chunk **kept = tsearch(chunk, &chunks, compare_chunks);
    if (!kept || *kept != chunk)
        free(chunk);
    pthread_mutex_unlock(&lock);
}

/* This covers dynamic methods, which have a chunk each, and unloaded domains. */
static void on_chunk_destroyed(MonoProfiler *unused, const mono_byte *start)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    struct chunk *chunk = find_chunk(start);
    if (chunk)
        tdelete(chunk, &chunks, compare_chunks);
    pthread_mutex_unlock(&lock);
    /* At shutdown Mono frees code that is still on the stack, and makes no more. */
    if (chunk && !shutting_down)
        prof_code_remove(start, chunk->size);
    free(chunk);
}

static void on_shutdown(MonoProfiler *unused)
{
    (void)unused;
    shutting_down = true;
}

void code_memory_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_jit_chunk_created_callback(profiler, on_chunk_created);
    mono_profiler_set_jit_chunk_destroyed_callback(profiler, on_chunk_destroyed);
    mono_profiler_set_runtime_shutdown_begin_callback(profiler, on_shutdown);
}

bool code_memory_is_compiled(const void *address)
{
    pthread_mutex_lock(&lock);
    bool found = find_chunk(address) != NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

bool code_memory_first_sight(const void *address)
{
    pthread_mutex_lock(&lock);
    bool first = !tfind(address, &sighted, compare_addresses) &&
                 tsearch(address, &sighted, compare_addresses);
    pthread_mutex_unlock(&lock);
    return first;
}
