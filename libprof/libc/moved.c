/*
 * The functions that glibc 2.34 moved into libc from libdl and libpthread. Linking those two would
 * slow the start of every program, so they are loaded only under an older glibc that needs them.
 */
#include "libprof/libc/any.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/auxv.h>

/* How libc itself loaded libraries before 2.34. */
LINK_IF_PRESENT(void *(const char *, int), __libc_dlopen_mode);
LINK_IF_PRESENT(void *(void *, const char *), __libc_dlsym);

static void *load(const char *library, const char *name)
{
    if (!linked___libc_dlopen_mode)
        return NULL;
    int saved_errno = errno;
    /* Global, so that RTLD_NEXT finds the functions of libpthread's that we wrap. */
    void *handle = linked___libc_dlopen_mode(library, RTLD_NOW | RTLD_GLOBAL);
    void *function = handle ? linked___libc_dlsym(handle, name) : NULL;
    errno = saved_errno;
    return function;
}

#define MOVED(X)                                                                                   \
    X(LIBDL_SO, dladdr)                                                                            \
    X(LIBDL_SO, dlclose)                                                                           \
    X(LIBDL_SO, dlerror)                                                                           \
    X(LIBDL_SO, dlopen)                                                                            \
    X(LIBDL_SO, dlsym)                                                                             \
    X(LIBDL_SO, dlvsym)                                                                            \
    X(LIBPTHREAD_SO, pthread_key_create)                                                           \
    X(LIBPTHREAD_SO, pthread_mutex_trylock)                                                        \
    X(LIBPTHREAD_SO, pthread_once)                                                                 \
    X(LIBPTHREAD_SO, pthread_setspecific)

#define DECLARE(library, name)                                                                     \
    LINK_IF_PRESENT(name, name);                                                                   \
    static __typeof__(&(name)) _Atomic found_##name = linked_##name;
MOVED(DECLARE)

/* All at once, so that no later call takes the loader's lock. */
static void load_missing(void)
{
    static _Atomic bool is_done;
    if (is_done)
        return;
#define LOAD(library, name)                                                                        \
    found_##name = found_##name ?: (__typeof__(&(name)))load(library, #name);
    MOVED(LOAD)
    is_done = true;
}

/* An image may hold only the libraries that its program links. `otherwise` is the result there. */
#define CALL(otherwise, name, ...)                                                                 \
    (found_##name || (load_missing(), found_##name) ? found_##name(__VA_ARGS__) : (otherwise))

int dladdr(const void *address, Dl_info *info)
{
    return CALL(0, dladdr, address, info);
}

int dlclose(void *handle)
{
    return CALL(-1, dlclose, handle);
}

char *dlerror(void)
{
    return CALL("libdl is missing", dlerror, );
}

void *dlopen(const char *file, int mode)
{
    return CALL(NULL, dlopen, file, mode);
}

void *dlsym(void *handle, const char *name)
{
    return CALL(load(LIBC_SO, name), dlsym, handle, name);
}

void *dlvsym(void *handle, const char *name, const char *version)
{
    return CALL(NULL, dlvsym, handle, name, version);
}

/* Without libpthread there is only one thread. */

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    return CALL(EAGAIN, pthread_key_create, key, destructor);
}

int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return CALL(0, pthread_mutex_trylock, mutex);
}

static int once_alone(pthread_once_t *once, void (*routine)(void))
{
    if (*once == PTHREAD_ONCE_INIT) {
        *once = !PTHREAD_ONCE_INIT;
        routine();
    }
    return 0;
}

int pthread_once(pthread_once_t *once, void (*routine)(void))
{
    return CALL(once_alone(once, routine), pthread_once, once, routine);
}

int pthread_setspecific(pthread_key_t key, const void *value)
{
    return CALL(EINVAL, pthread_setspecific, key, value);
}

/* glibc's pthread_atfork is a static stub, with a strong reference to this, which musl lacks. */
typedef void fork_handler(void);
LINK_IF_PRESENT(int(fork_handler *, fork_handler *, fork_handler *, void *), __register_atfork);
extern __attribute__((visibility("hidden"))) void *__dso_handle;

int pthread_atfork(fork_handler *before, fork_handler *in_parent, fork_handler *in_child)
{
    if (!linked___register_atfork)
        return ENOSYS;
    return linked___register_atfork(before, in_parent, in_child, __dso_handle);
}

/* On Arm, libgcc chooses its atomic instructions through this name, which musl does not export. */
unsigned long auxiliary_value(unsigned long type) __asm__("__getauxval");

unsigned long auxiliary_value(unsigned long type)
{
    return getauxval(type);
}
