/* Notices what a program does by prctl: it renames a thread, or installs a seccomp filter. */
#include "libprof/control.h"
#include "libprof/wrap/next.h"

#include <link.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>

WRAPPER(int, pthread_setname_np, pthread_t thread, const char *name)
{
    int result = NEXT(pthread_setname_np)(thread, name);
    sampler.renamings++;
    return result;
}

/* libseccomp installs its filter by a raw system call, right after it gives up privileges. */
static bool installs_filter(int option, const unsigned long *arguments, void *caller)
{
    struct dl_find_object module;
    if (option == PR_SET_NO_NEW_PRIVS)
        return !_dl_find_object(caller, &module) &&
               strstr(module.dlfo_link_map->l_name, "/libseccomp.so");
    /* With no filter given, the call only asks whether the kernel knows it. */
    return option == PR_SET_SECCOMP && (arguments[0] == SECCOMP_MODE_STRICT || arguments[1]);
}

/* Like libc, it passes on four arguments whether or not they were given. */
WRAPPER(int, prctl, int option, ...)
{
    unsigned long arguments[4];
    va_list rest;
    va_start(rest, option);
    for (size_t i = 0; i < 4; i++)
        arguments[i] = va_arg(rest, unsigned long);
    va_end(rest);
    if (installs_filter(option, arguments, __builtin_return_address(0)))
        control_leave_sandbox();
    int result = NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
    if (option == PR_SET_NAME)
        sampler.renamings++;
    return result;
}
