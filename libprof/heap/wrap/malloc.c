/* The malloc family. Each function counts bytes, and then jumps to the allocator's own. */
#include "libprof/heap/wrap/countdown.h"
#include "libprof/heap/wrap/wrappers.h"
#include "libprof/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

static void *first_malloc(size_t size);
static void *first_calloc(size_t count, size_t size);
static void *first_realloc(void *block, size_t size);
static void first_free(void *block);

/* These are called before any constructor, so each starts as a function that finds them all. */
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
} next = {first_malloc, first_calloc, first_realloc, first_free};

/*
 * dlsym calls back: before glibc 2.34 for a calloc that it can do without, and always to free its
 * last error. Its declaration says that it does not, so the compiler would drop a plain flag.
 */
const void *malloc_find_next(void)
{
    static __thread volatile bool is_finding __attribute__((tls_model("initial-exec")));
    if (is_finding)
        return NULL;
    is_finding = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.free = dlsym(RTLD_NEXT, "free");
    is_finding = false;
    return next.malloc;
}

static void *first_malloc(size_t size)
{
    return malloc_find_next() ? next.malloc(size) : NULL;
}

static void *first_calloc(size_t count, size_t size)
{
    return malloc_find_next() ? next.calloc(count, size) : NULL;
}

static void *first_realloc(void *block, size_t size)
{
    return malloc_find_next() ? next.realloc(block, size) : NULL;
}

static void first_free(void *block)
{
    if (malloc_find_next())
        next.free(block);
}

/* The slow paths are apart, so that the fast ones need no frame. */

__attribute__((noinline)) static void *sampled_malloc(size_t size, const void *caller)
{
    return countdown_sample(next.malloc(size), size, caller, false);
}

WRAPPER(void *, malloc, size_t size)
{
    return countdown_passes(size) ? next.malloc(size) : sampled_malloc(size, CALLER);
}

__attribute__((noinline)) static void *sampled_calloc(size_t count, size_t size, const void *caller)
{
    return countdown_sample(next.calloc(count, size), count * size, caller, false);
}

WRAPPER(void *, calloc, size_t count, size_t size)
{
    return countdown_passes(count * size) ? next.calloc(count, size)
                                          : sampled_calloc(count, size, CALLER);
}

__attribute__((noinline)) static void sampled_free(void *block)
{
    prof_block_remove((uintptr_t)block);
    next.free(block);
}

WRAPPER(void, free, void *block)
{
    if (__builtin_expect(block_may_be_kept(block), 0))
        sampled_free(block);
    else
        next.free(block);
}

/* The old block stays live if this fails. Meanwhile it goes by the address of a variable here. */
__attribute__((noinline)) static void *sampled_realloc(void *old, size_t size, const void *caller)
{
    uintptr_t address = (uintptr_t)old, alias = (uintptr_t)&address;
    bool was_kept = prof_block_move(address, alias);
    void *block = next.realloc(old, size);
    if (was_kept && !block && size)
        prof_block_move(alias, address);
    else if (was_kept)
        prof_block_remove(alias);
    return countdown_passes(size) ? block : countdown_sample(block, size, caller, false);
}

WRAPPER(void *, realloc, void *block, size_t size)
{
    return !block_may_be_kept(block) && countdown_passes(size)
               ? next.realloc(block, size)
               : sampled_realloc(block, size, CALLER);
}

/* These three go through the program's realloc and free, which need not be ours. */

WRAPPER(void *, reallocarray, void *block, size_t count, size_t size)
{
    if (!__builtin_mul_overflow(count, size, &size))
        return realloc(block, size);
    errno = ENOMEM;
    return NULL;
}

WRAPPER(void, free_sized, void *block, __attribute__((unused)) size_t size)
{
    free(block);
}

WRAPPER(void, free_aligned_sized, void *block, __attribute__((unused)) size_t alignment,
        __attribute__((unused)) size_t size)
{
    free(block);
}

WRAPPER(int, posix_memalign, void **result, size_t alignment, size_t size)
{
    int error;
    COUNTED((error = NEXT(posix_memalign)(result, alignment, size)) ? NULL : *result, size);
    return error;
}

WRAPPER(void *, aligned_alloc, size_t alignment, size_t size)
{
    return COUNTED(NEXT(aligned_alloc)(alignment, size), size);
}

WRAPPER(void *, memalign, size_t alignment, size_t size)
{
    return COUNTED(NEXT(memalign)(alignment, size), size);
}

WRAPPER(void *, valloc, size_t size)
{
    return COUNTED(NEXT(valloc)(size), size);
}

WRAPPER(void *, pvalloc, size_t size)
{
    return COUNTED(NEXT(pvalloc)(size), size);
}

/* mimalloc has its own of these two, which do not call malloc. */

WRAPPER(char *, strdup, const char *text)
{
    return COUNTED(NEXT(strdup)(text), strlen(block) + 1);
}

WRAPPER(char *, strndup, const char *text, size_t limit)
{
    return COUNTED(NEXT(strndup)(text, limit), strlen(block) + 1);
}
