#include "decoder/outside/refusal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PARANOID          "perf_event_paranoid"
#define PARANOID_OWN_ONLY 2 /* the highest level at which users may sample their own programs */
#define PLAIN_CHARACTERS  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"
#define COMMAND_SIZE_MAX  400

#define GRANT_PERFMON "start the container with: docker run --cap-add PERFMON --cap-add SYS_PTRACE"

__attribute__((format(printf, 1, 2), nonnull(1))) static char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(size < 0 ? NULL : text);
}

static void put_word(FILE *command, const char *word)
{
    bool is_plain = *word && !word[strspn(word, PLAIN_CHARACTERS)];
    fputs(is_plain ? " " : " '", command);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", command);
        else
            fputc(*word, command);
    }
    fputs(is_plain ? "" : "'", command);
}

/* Frees `cause`. sudo has a PATH of its own, which holds only the system's folders. */
static char *with_remedy(const struct outside *outside, char *cause)
{
    char *text, *self = realpath("/proc/self/exe", NULL);
    size_t size;
    FILE *message = allocated(open_memstream(&text, &size));
    fputs(cause, message);
    if (geteuid() == 0) {
        fputs("; we are root without its capabilities, so " GRANT_PERFMON, message);
    } else {
        bool is_installed =
            !self || !strcmp(self, "/usr/bin/prof") || !strcmp(self, "/usr/local/bin/prof");
        fputs("; this would work: sudo", message);
        put_word(message, is_installed ? "prof" : self);
        put_word(message, "record");
        char **word = outside->settings.arguments;
        for (; *word && (size_t)ftell(message) + strlen(*word) < strlen(cause) + COMMAND_SIZE_MAX;
             word++)
            put_word(message, *word);
        fputs(*word ? " ..." : "", message);
    }
    fclose(message);
    free(self);
    free(cause);
    return text;
}

/* NULL if the process is our own user's. */
static char *foreign_owner(pid_t pid)
{
    struct task_status status;
    if (!proc_status(pid, &status) || status.uid == geteuid())
        return NULL;
    return formatted("it belongs to another user (uid %u)", status.uid);
}

static char *protected_process(void)
{
    return formatted("it is set-uid, has changed its user, or has asked not to be inspected "
                     "(PR_SET_DUMPABLE)");
}

char *refusal_of_perf(const struct outside *outside, int error, pid_t pid)
{
    long level = proc_setting(PARANOID, PARANOID_OWN_ONLY);
    if (outside->settings.perf_is_filtered &&
        (level <= PARANOID_OWN_ONLY || geteuid() == 0 || access("/.dockerenv", F_OK) == 0))
        return formatted(
            "a seccomp filter refuses perf_event_open, as Docker's does; " GRANT_PERFMON);
    if (error == EMFILE || error == ENFILE)
        return formatted("each thread takes a descriptor for each CPU, and they ran out; raise "
                         "'ulimit -Hn'");
    if (error == ENOMEM)
        return with_remedy(outside,
                           formatted("kernel.perf_event_mlock_kb (%ld) and 'ulimit -l' leave no "
                                     "locked memory for the buffers",
                                     proc_setting("perf_event_mlock_kb", 0)));
    if (error != EACCES && error != EPERM)
        return formatted("this kernel has no perf events that can sample (%s)", strerror(error));
    if (pid == EVERY_THREAD)
        return with_remedy(outside, formatted("kernel." PARANOID " is %ld, and above 0 only root "
                                              "may sample the whole machine",
                                              level));
    if (outside->perf_error && level > PARANOID_OWN_ONLY)
        return with_remedy(outside, formatted("kernel." PARANOID " is %ld, and above 2 only root "
                                              "may use perf events",
                                              level));
    if (outside->perf_error)
        return with_remedy(outside, formatted("a security module refuses perf_event_open"));
    return with_remedy(outside, foreign_owner(pid) ?: protected_process());
}

char *refusal_of_reading(const struct outside *outside, pid_t pid)
{
    if (access("/proc/self/schedstat", F_OK) || access("/proc/self/syscall", F_OK))
        return formatted("this kernel has no /proc/PID/schedstat or /proc/PID/syscall");
    long scope = proc_setting("yama/ptrace_scope", 0);
    if (scope >= 3)
        return formatted("kernel.yama.ptrace_scope is 3, which lets nobody read another process "
                         "until the machine restarts");
    char *cause = foreign_owner(pid);
    if (!cause && (scope == 2 || (scope == 1 && !outside->follows_command)))
        cause = formatted("kernel.yama.ptrace_scope is %ld, so only root%s may read a process",
                          scope, scope == 1 ? " and its ancestors" : "");
    return with_remedy(outside, cause ?: protected_process());
}

char *refusal_of_kernel(const struct outside *outside)
{
    return with_remedy(outside, formatted("kernel." PARANOID " is %ld, and above 1 only root may "
                                          "sample time in the kernel",
                                          proc_setting(PARANOID, PARANOID_OWN_ONLY)));
}
