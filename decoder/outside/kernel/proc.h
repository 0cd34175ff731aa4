/* What /proc and process_vm_readv tell of another process. Nothing here stops or wakes it. */
#ifndef DECODER_OUTSIDE_PROC_H
#define DECODER_OUTSIDE_PROC_H

#include "common/array.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TASK_NAME_SIZE 128 /* the kernel's names are shorter, and libprof's as long */

/* From /proc/PID/task/TID/stat. */
struct task_stat {
    char name[TASK_NAME_SIZE];
    char state; /* R running, S asleep, Z ended, and so on */
    unsigned thread_count;
    int64_t born_at;       /* rounded down to a hundredth of a second */
    uintptr_t start_code;  /* with the next, it tells one exec from another */
    uintptr_t start_stack; /* 0 during an exec, or if we may not read the process */
};

/* From /proc/TID/status. */
struct task_status {
    pid_t pid; /* of the thread's process */
    pid_t parent;
    uid_t uid;
    pid_t inner_pid; /* the process's and the thread's numbers in their own pid namespace */
    pid_t inner_tid;
};

struct mapping {
    uintptr_t start;
    uintptr_t end;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;   /* 0 if no file is mapped */
    const char *path; /* as the kernel gives it, which may end in " (deleted)" */
};

typedef ARRAY(pid_t) pid_list;

/* Each is false if the thread has gone. */
bool proc_stat(pid_t pid, pid_t tid, struct task_stat *stat);
bool proc_status(pid_t tid, struct task_status *status);

/* free() their items. */
pid_list proc_processes(void);
pid_list proc_threads(pid_t pid);

/* Opens a file of /proc/PID/task/TID for reading. */
int proc_open(pid_t pid, pid_t tid, const char *name);

/* Reads a short file of /proc from its start, and ends the text with a zero. */
bool proc_reread(int file, char *text, size_t size);

/* Visits the executable mappings. False, with errno set, if they cannot be read. */
bool proc_code_mappings(pid_t tid, void (*visit)(void *context, const struct mapping *mapping),
                        void *context);

/* Whether the process began with `entry`, which is NAME=VALUE, in its environment. */
bool proc_has_variable(pid_t pid, const char *entry);

/* Gives how many bytes it read, up to the first page that cannot be. Sets errno if none. */
size_t proc_read_memory(pid_t tid, uintptr_t address, void *buffer, size_t size);

/* The CPU time of all its threads, past and present; -1 once it has been waited for. */
int64_t proc_cpu_time(pid_t pid);

/* A number in /proc/sys/kernel, or `otherwise`. */
long proc_setting(const char *name, long otherwise);

#endif
