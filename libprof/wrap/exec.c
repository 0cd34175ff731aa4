/* A new program starts with the mask that the old one asked for, and no signal of ours pending. */
#include "libprof/control.h"
#include "libprof/dormancy.h"
#include "libprof/next.h"
#include "libprof/signal/program/deliver.h"
#include "libprof/signal/program/mask.h"
#include "libprof/wrap/musl.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char dormant_entry[] = DORMANT_VARIABLE "=1";

struct handover {
    bool is_leaving; /* this very process, and not a child of it */
    signal_mask blocked;
};

static bool prepare_exec(void)
{
    ENTER_SECTION(false);
    control_prepare_exit(true);
    if (section.mask & signal_bit(sampling_signal))
        discard_pending_samples();
    return true;
}

static void cancel_exec(void)
{
    ENTER_SECTION();
    control_cancel_exit();
}

/* The mask is a thread's own, so a child of vfork may change it too. */
static struct handover hand_over(bool by_exec)
{
    struct handover handover = {.is_leaving = by_exec && is_sampling() && prepare_exec()};
    struct thread *self = current_thread;
    if (self && self->view.spared && spareable_bit()) {
        signal_mask real = mask_change(SIG_BLOCK, 0);
        handover.blocked = mask_as_seen(self, real) & ~real;
    }
    if (handover.blocked)
        mask_change(SIG_BLOCK, handover.blocked);
    return handover;
}

static void take_back(const struct handover *handover)
{
    if (handover->is_leaving)
        cancel_exec();
    if (handover->blocked)
        mask_change(SIG_UNBLOCK, handover->blocked);
}

#define HANDING_OVER(by_exec, name, ...)                                                           \
    ({                                                                                             \
        __attribute__((cleanup(take_back), unused)) struct handover handover = hand_over(by_exec); \
        NEXT(name)(__VA_ARGS__);                                                                   \
    })

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

static char *const *add_dormant_entry(char *const *environment, char **copy)
{
    size_t count = 0;
    for (; environment && *environment; environment++) {
        if (strcmp(*environment, dormant_entry) != 0)
            copy[count++] = *environment;
    }
    copy[count++] = dormant_entry;
    copy[count] = NULL;
    return copy;
}

/* Keeps libprof dormant in a program that inherits a filter which would kill it for our calls. */
#define PASS_ON_DORMANCY(environment)                                                              \
    if (dormancy_is_inherited()) {                                                                 \
        char **copy = alloca((count_entries(environment) + 2) * sizeof *copy);                     \
        (environment) = add_dormant_entry(environment, copy);                                      \
    }

#define SPARE_MUSL(program, searches, environment)                                                 \
    if (musl_would_load(program, searches)) {                                                      \
        char **copy = alloca(musl_environment_size(environment) * sizeof *copy);                   \
        (environment) = musl_environment(environment, copy);                                       \
    }

WRAPPER(int, execve, const char *path, char *const *arguments, char *const *environment)
{
    PASS_ON_DORMANCY(environment)
    SPARE_MUSL(path, false, environment)
    return HANDING_OVER(true, execve, path, arguments, environment);
}

WRAPPER(int, execvpe, const char *file, char *const *arguments, char *const *environment)
{
    PASS_ON_DORMANCY(environment)
    SPARE_MUSL(file, true, environment)
    return HANDING_OVER(true, execvpe, file, arguments, environment);
}

WRAPPER(int, execv, const char *path, char *const *arguments)
{
    if (dormancy_is_inherited() || musl_would_load(path, false))
        return wrapped_execve(path, arguments, environ);
    return HANDING_OVER(true, execv, path, arguments);
}

WRAPPER(int, execvp, const char *file, char *const *arguments)
{
    if (dormancy_is_inherited() || musl_would_load(file, true))
        return wrapped_execvpe(file, arguments, environ);
    return HANDING_OVER(true, execvp, file, arguments);
}

WRAPPER(int, fexecve, int fd, char *const *arguments, char *const *environment)
{
    PASS_ON_DORMANCY(environment)
    return HANDING_OVER(true, fexecve, fd, arguments, environment);
}

WRAPPER(int, execveat, int folder, const char *path, char *const *arguments,
        char *const *environment, int flags)
{
    PASS_ON_DORMANCY(environment)
    return HANDING_OVER(true, execveat, folder, path, arguments, environment, flags);
}

/* Calls `exec` with the list as an array, and with the environment that may follow it. */
static int exec_list(__typeof__(&execve) exec, const char *path, const char *first, va_list rest,
                     bool environment_follows)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca(count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(rest, char *) : (char *)first;
    return exec(path, arguments, environment_follows ? va_arg(rest, char *const *) : environ);
}

#define LIST_WRAPPER(name, exec, environment_follows)                                              \
    WRAPPER(int, name, const char *path, const char *first, ...)                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, path, first, rest, environment_follows);                      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_WRAPPER(execl, wrapped_execve, false)
LIST_WRAPPER(execle, wrapped_execve, true)
LIST_WRAPPER(execlp, wrapped_execvpe, false)

#define SPAWN_WRAPPER(name, searches)                                                              \
    WRAPPER(int, name, pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,    \
            const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) \
    {                                                                                              \
        PASS_ON_DORMANCY(environment)                                                              \
        SPARE_MUSL(path, searches, environment)                                                    \
        return HANDING_OVER(false, name, pid, path, actions, attributes, arguments, environment);  \
    }

SPAWN_WRAPPER(posix_spawn, false)
SPAWN_WRAPPER(posix_spawnp, true)

WRAPPER(int, system, const char *command)
{
    if (dormancy_is_inherited())
        putenv(dormant_entry);
    return HANDING_OVER(false, system, command);
}

WRAPPER(FILE *, popen, const char *command, const char *mode)
{
    if (dormancy_is_inherited())
        putenv(dormant_entry);
    return HANDING_OVER(false, popen, command, mode);
}
