#include "decoder/outside/kernel/proc.h"

#include "decoder/outside/kernel/clock.h"
#include "unwind/processor.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#define PATH_SIZE    96
#define PAGES_A_CALL 64

/* As proc(5) numbers them. */
enum stat_field {
    STAT_STATE = 3,
    STAT_THREAD_COUNT = 20,
    STAT_START_TIME = 22,
    STAT_START_CODE = 26,
    STAT_START_STACK = 28,
};

int proc_open(pid_t pid, pid_t tid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool proc_reread(int file, char *text, size_t size)
{
    ssize_t count = pread(file, text, size - 1, 0);
    text[MAX(count, 0)] = '\0';
    return count > 0;
}

static bool read_and_close(int file, char *text, size_t size)
{
    if (file < 0)
        return false;
    bool was_read = proc_reread(file, text, size);
    close(file);
    return was_read;
}

static FILE *open_text(pid_t tid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    return fopen(path, "re");
}

bool proc_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
    char text[1024];
    if (!read_and_close(proc_open(pid, tid, "stat"), text, sizeof text))
        return false;
    /* The name is in parentheses, and may hold more of them. */
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || strlen(rest) < sizeof ") S")
        return false;
    *stat = (struct task_stat){.state = rest[2]};
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(rest - name - 1), name + 1);

    uint64_t fields[STAT_START_STACK + 1];
    rest += strlen(") S");
    for (size_t i = STAT_STATE + 1; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(rest, &rest, 10);
    int64_t suspended = clock_nanoseconds(CLOCK_BOOTTIME) - monotonic_now();
    stat->born_at = fields[STAT_START_TIME] * (NS_PER_SECOND / sysconf(_SC_CLK_TCK)) - suspended;
    stat->thread_count = fields[STAT_THREAD_COUNT];
    stat->start_code = fields[STAT_START_CODE];
    stat->start_stack = fields[STAT_START_STACK];
    return true;
}

/* Such a line has a number for each namespace, the innermost last. */
static pid_t last_number(const char *line)
{
    return (pid_t)strtol(strrchr(line, '\t') ?: "", NULL, 10);
}

bool proc_status(pid_t tid, struct task_status *status)
{
    FILE *file = open_text(tid, "status");
    if (!file)
        return false;
    *status = (struct task_status){.inner_tid = tid};
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        char *value = strchrnul(line, '\t');
        if (!strncmp(line, "Tgid:", 5)) {
            status->pid = status->inner_pid = last_number(line);
        } else if (!strncmp(line, "PPid:", 5)) {
            status->parent = last_number(line);
        } else if (!strncmp(line, "Uid:", 4)) {
            strtoul(value, &value, 10); /* the real one; the effective one follows */
            status->uid = strtoul(value, NULL, 10);
        } else if (!strncmp(line, "NStgid:", 7)) {
            status->inner_pid = last_number(line);
        } else if (!strncmp(line, "NSpid:", 6)) {
            status->inner_tid = last_number(line);
            break;
        }
    }
    free(line);
    fclose(file);
    return status->pid > 0;
}

static pid_list list_numbers(const char *path)
{
    pid_list numbers = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return numbers;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            ARRAY_PUSH(&numbers, number);
    }
    closedir(folder);
    return numbers;
}

pid_list proc_processes(void)
{
    return list_numbers("/proc");
}

pid_list proc_threads(pid_t pid)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return list_numbers(path);
}

/* "7f12a000-7f12b000 r-xp 00001000 fd:01 1234    /path" */
static bool parse_code_mapping(char *line, struct mapping *mapping)
{
    char *rest = strchrnul(line, ' ');
    if (strlen(rest) < sizeof " r-xp" || rest[3] != 'x')
        return false;
    mapping->start = strtoull(line, &rest, 16);
    mapping->end = strtoull(rest + 1, &rest, 16);
    mapping->offset = strtoull(rest + strlen(" r-xp"), &rest, 16);
    unsigned major = strtoul(rest, &rest, 16);
    mapping->device = makedev(major, strtoul(rest + (*rest == ':'), &rest, 16));
    mapping->inode = strtoull(rest, &rest, 10);
    *strchrnul(rest, '\n') = '\0';
    mapping->path = rest + strspn(rest, " ");
    return true;
}

bool proc_code_mappings(pid_t tid, void (*visit)(void *context, const struct mapping *mapping),
                        void *context)
{
    FILE *file = open_text(tid, "maps");
    if (!file)
        return false;
    char *line = NULL;
    struct mapping mapping;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        if (parse_code_mapping(line, &mapping))
            visit(context, &mapping);
    }
    free(line);
    fclose(file);
    return true;
}

bool proc_has_variable(pid_t pid, const char *entry)
{
    FILE *file = open_text(pid, "environ");
    if (!file)
        return false;
    char *text = NULL;
    bool found = false;
    for (size_t size = 0; !found && getdelim(&text, &size, '\0', file) > 0;)
        found = !strcmp(text, entry);
    free(text);
    fclose(file);
    return found;
}

/* A partial read is promised only in whole elements of the vector, so each is one page. */
size_t proc_read_memory(pid_t tid, uintptr_t address, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        struct iovec pages[PAGES_A_CALL], local = {(char *)buffer + done, 0};
        size_t count = 0;
        for (; count < PAGES_A_CALL && done + local.iov_len < size; count++) {
            uintptr_t next = address + done + local.iov_len;
            size_t length = MIN(size - done - local.iov_len, PAGE_BYTES - next % PAGE_BYTES);
            pages[count] = (struct iovec){(void *)next, length};
            local.iov_len += length;
        }
        ssize_t copied = process_vm_readv(tid, &local, 1, pages, count, 0);
        done += MAX(copied, 0);
        if (copied != (ssize_t)local.iov_len)
            break;
    }
    return done;
}

int64_t proc_cpu_time(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) ? -1 : clock_nanoseconds(clock);
}

long proc_setting(const char *name, long otherwise)
{
    char path[PATH_SIZE], text[32];
    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
    return read_and_close(open(path, O_RDONLY | O_CLOEXEC), text, sizeof text)
               ? strtol(text, NULL, 10)
               : otherwise;
}
