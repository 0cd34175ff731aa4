/* prof_code_add and prof_code_remove. Writers take turns; handlers never see their lock. */
#include "libprof/jit/code.h"
#include "libprof/jit/reclaim.h"
#include "libprof/jit/tree.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

static pthread_mutex_t writers_lock = PTHREAD_MUTEX_INITIALIZER;

/* Fork need not wait for the lock, since the published trees are whole at every moment. */
static void after_fork_in_child(void)
{
    jit_reclaim_after_fork(pthread_mutex_trylock(&writers_lock) != 0);
    writers_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* An id outlives its range by one grace period: a walk that met the code can still name it. */
static void forget_id(void *allocation)
{
    struct jit_code *code = allocation;
    if (code->id) {
        struct jit_node *by_id = atomic_load(&jit_index.by_id);
        if (!jit_tree_remove(&by_id, code->id))
            return; /* out of memory, so it stays */
        atomic_store(&jit_index.by_id, by_id);
    }
    jit_retire(&code->garbage, free);
}

static bool remove_overlaps(struct jit_node **by_address, uintptr_t first, uintptr_t last)
{
    struct jit_code *code;
    while ((code = jit_tree_floor(*by_address, last)) && code->start + code->length - 1 >= first) {
        if (!jit_tree_remove(by_address, code->start))
            return false;
        jit_retire(&code->garbage, forget_id);
    }
    return true;
}

static bool insert(struct jit_node **by_address, struct jit_code *code)
{
    if (code->id) {
        struct jit_node *by_id = atomic_load(&jit_index.by_id);
        if (!jit_tree_insert(&by_id, code->id, code))
            return false;
        atomic_store(&jit_index.by_id, by_id);
    }
    return jit_tree_insert(by_address, code->start, code);
}

/* Readers see the old code or the new, and no gap between them. Takes over `code`, if any. */
static int replace(uintptr_t first, uintptr_t last, struct jit_code *code)
{
    pthread_mutex_lock(&writers_lock);
    struct jit_node *by_address = atomic_load(&jit_index.by_address);
    bool done = remove_overlaps(&by_address, first, last) && (!code || insert(&by_address, code));
    /* Like the stores to by_id, this pairs with the loads in jit_table.c. */
    atomic_store(&jit_index.by_address, by_address);
    if (code && !done) {
        bool listed = code->id && jit_tree_floor(atomic_load(&jit_index.by_id), code->id) == code;
        jit_retire(&code->garbage, listed ? forget_id : free);
    }
    jit_reclaim();
    pthread_mutex_unlock(&writers_lock);
    return done ? 0 : -ENOMEM;
}

int prof_code_add(const struct prof_code *given)
{
    int saved_errno = errno;
    struct jit_code *code;
    int error = jit_code_create(given, &code);
    if (!error)
        error = replace(code->start, code->start + code->length - 1, code);
    errno = saved_errno;
    return error;
}

int prof_code_remove(const void *start, size_t length)
{
    if (length == 0)
        return 0;
    int saved_errno = errno;
    uintptr_t first = (uintptr_t)start;
    int error = replace(first, first + MIN(length - 1, UINTPTR_MAX - first), NULL);
    errno = saved_errno;
    return error;
}
