/*
 * C++'s operators new and delete. libstdc++'s call malloc and free, but other allocators' do not.
 *
 * A C program may load C++ later, with dlopen. No operator comes after ours then, so ours call
 * malloc and free themselves, and leave only a failure to the C++ library.
 */
#include "libprof/heap/wrap/countdown.h"
#include "libprof/heap/wrap/wrappers.h"
#include "libprof/next.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Each takes at most an alignment and a tag after the size or block, so one type serves all. */
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm, 0)                                                                                    \
    X(_Znam, 0)                                                                                    \
    X(_ZnwmRKSt9nothrow_t, 0)                                                                      \
    X(_ZnamRKSt9nothrow_t, 0)                                                                      \
    X(_ZnwmSt11align_val_t, second)                                                                \
    X(_ZnamSt11align_val_t, second)                                                                \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, second)                                                  \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, second)

#define DELETE_OPERATORS(X)                                                                        \
    X(_ZdlPv)                                                                                      \
    X(_ZdaPv)                                                                                      \
    X(_ZdlPvm)                                                                                     \
    X(_ZdaPvm)                                                                                     \
    X(_ZdlPvRKSt9nothrow_t)                                                                        \
    X(_ZdaPvRKSt9nothrow_t)                                                                        \
    X(_ZdlPvSt11align_val_t)                                                                       \
    X(_ZdaPvSt11align_val_t)                                                                       \
    X(_ZdlPvmSt11align_val_t)                                                                      \
    X(_ZdaPvmSt11align_val_t)                                                                      \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                         \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

#define DECLARE(name, ...) static void *next##name;
NEW_OPERATORS(DECLARE)
DELETE_OPERATORS(DECLARE)

static _Atomic bool found;

/* Only once, so that a block is never given to another allocator than it came from. */
void new_find_next(void)
{
#define FIND(name, ...) next##name = dlsym(RTLD_NEXT, #name);
    if (!found && dlsym(RTLD_NEXT, "_Znwm")) {
        NEW_OPERATORS(FIND)
        DELETE_OPERATORS(FIND)
    }
    found = true;
}

/* What the caller would have had without us. It calls the new-handler, and throws. */
static new_function *operator_of(const void *caller, const char *name)
{
    Dl_info info;
    void *library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = library ? dlsym(library, name) : NULL;
    if (!function && (library = dlopen("libstdc++.so.6", RTLD_LAZY)))
        function = dlsym(library, name);
    return function;
}

static void *plain_new(size_t size, size_t alignment)
{
    void *block;
    if (alignment <= sizeof block)
        return malloc(size ?: 1);
    return posix_memalign(&block, alignment, size ?: 1) ? NULL : block;
}

#define WRAP_NEW(name, alignment)                                                                  \
    WRAPPER(void *, name, size_t size, size_t second, size_t third)                                \
    {                                                                                              \
        if (!found)                                                                                \
            new_find_next();                                                                       \
        new_function *next = next##name;                                                           \
        if (next)                                                                                  \
            return COUNTED(next(size, second, third), size);                                       \
        void *plain = plain_new(size, alignment);                                                  \
        next = plain ? NULL : operator_of(__builtin_return_address(0), #name);                     \
        return next ? next(size, second, third) : plain;                                           \
    }

#define WRAP_DELETE(name)                                                                          \
    WRAPPER(void, name, void *block, size_t second, size_t third)                                  \
    {                                                                                              \
        if (!found)                                                                                \
            new_find_next();                                                                       \
        delete_function *next = next##name;                                                        \
        forget(block);                                                                             \
        if (next)                                                                                  \
            next(block, second, third);                                                            \
        else                                                                                       \
            free(block);                                                                           \
    }

NEW_OPERATORS(WRAP_NEW)
DELETE_OPERATORS(WRAP_DELETE)
