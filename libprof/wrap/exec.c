/* A new program starts with the signals that the old one wished for, and none of ours pending. */
#include "libprof/control.h"
#include "libprof/wrap/actions.h"
#include "libprof/wrap/masks.h"
#include "libprof/wrap/next.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum succession {
    BY_EXEC,
    BY_SPAWN,
    BY_SHELL, /* may take long, and ignoring our signal would blind every thread meanwhile */
};

struct handover {
    bool leaving; /* this very process, not a child of it */
    signal_mask blocked;
    signal_mask ignored;
};

static struct handover hand_over(enum succession succession)
{
    if (!borrowed_signals)
        return (struct handover){0};
    BEGIN_SECTION;
    struct handover handover = {
        .leaving = succession == BY_EXEC && in_own_process(),
        .blocked = mask_as_wished(section.mask) & ~section.mask,
    };
    if (handover.leaving) {
        control_prepare_exit(current_thread);
        signals_discard_ours(borrowed_signals);
    }
    if (succession != BY_SHELL)
        handover.ignored = signals_ignore_as_wished();
    section.mask |= handover.blocked;
    return handover;
}

static void take_back(const struct handover *handover)
{
    if (!handover->leaving && !handover->blocked && !handover->ignored)
        return;
    BEGIN_SECTION;
    signals_stop_ignoring(handover->ignored);
    if (handover->leaving)
        control_cancel_exit(current_thread);
    section.mask &= ~handover->blocked;
}

#define HANDING_OVER(succession, name, ...)                                                        \
    ({                                                                                             \
        __attribute__((cleanup(take_back), unused)) struct handover handover =                     \
            hand_over(succession);                                                                 \
        NEXT(name)(__VA_ARGS__);                                                                   \
    })

WRAPPER(int, execve, const char *path, char *const *arguments, char *const *environment)
{
    return HANDING_OVER(BY_EXEC, execve, path, arguments, environment);
}

WRAPPER(int, execvpe, const char *file, char *const *arguments, char *const *environment)
{
    return HANDING_OVER(BY_EXEC, execvpe, file, arguments, environment);
}

WRAPPER(int, execv, const char *path, char *const *arguments)
{
    return HANDING_OVER(BY_EXEC, execv, path, arguments);
}

WRAPPER(int, execvp, const char *file, char *const *arguments)
{
    return HANDING_OVER(BY_EXEC, execvp, file, arguments);
}

WRAPPER(int, fexecve, int fd, char *const *arguments, char *const *environment)
{
    return HANDING_OVER(BY_EXEC, fexecve, fd, arguments, environment);
}

WRAPPER(int, execveat, int folder, const char *path, char *const *arguments,
        char *const *environment, int flags)
{
    return HANDING_OVER(BY_EXEC, execveat, folder, path, arguments, environment, flags);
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

#define SPAWN_WRAPPER(name)                                                                        \
    WRAPPER(int, name, pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,    \
            const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) \
    {                                                                                              \
        return HANDING_OVER(BY_SPAWN, name, pid, path, actions, attributes, arguments,             \
                            environment);                                                          \
    }

SPAWN_WRAPPER(posix_spawn)
SPAWN_WRAPPER(posix_spawnp)

WRAPPER(int, system, const char *command)
{
    return HANDING_OVER(BY_SHELL, system, command);
}

WRAPPER(FILE *, popen, const char *command, const char *mode)
{
    return HANDING_OVER(BY_SHELL, popen, command, mode);
}
