#include "libprof/signal/os/tasks.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define TASK_FOLDER "/proc/self/task"

/* Adds a lower-case digit to the end of a number. False for any other character. */
static bool add_digit(uint64_t *number, char character, unsigned base)
{
    unsigned digit = character >= 'a' ? character - 'a' + 10u : (unsigned)(character - '0');
    if (digit < base)
        *number = *number * base + digit;
    return digit < base;
}

size_t tasks_count(void)
{
    /* The folder has two links, and one more for each thread. */
    struct stat status = {.st_nlink = 2};
    KERNEL(newfstatat, AT_FDCWD, TASK_FOLDER, &status, 0);
    return status.st_nlink - 2;
}

void tasks_visit(void (*visit)(pid_t tid))
{
    static _Alignas(struct dirent64) char entries[4096];
    long folder = KERNEL(openat, AT_FDCWD, TASK_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    for (long size; (size = KERNEL(getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            uint64_t tid = 0;
            for (const char *name = ((struct dirent64 *)(entries + at))->d_name;
                 add_digit(&tid, *name, 10);)
                name++;
            if (tid)
                visit(tid);
        }
    }
    KERNEL(close, folder);
}

uint64_t task_status_read(pid_t tid, const char *field, unsigned base)
{
    char text[512];
    struct writer path = writer_over(text, sizeof text);
    text_put(&path, TASK_FOLDER "/");
    text_put_number(&path, tid);
    text_put(&path, "/status");
    text_end(&path);
    long file = KERNEL(openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    uint64_t value = 0;
    size_t matched = 0;
    bool ended = false;
    for (long size; !ended && (size = KERNEL(read, file, text, sizeof text)) > 0;) {
        for (long at = 0; at < size && !ended; at++) {
            if (field[matched])
                matched = text[at] == field[matched] ? matched + 1 : text[at] == field[0];
            else
                ended = !add_digit(&value, text[at], base);
        }
    }
    KERNEL(close, file);
    return value;
}

uint64_t task_resident_pages(void)
{
    char text[64] = "";
    long file = KERNEL(openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    KERNEL(read, file, text, sizeof text - 1);
    KERNEL(close, file);
    uint64_t pages = 0;
    for (const char *at = memchr(text, ' ', sizeof text); at && add_digit(&pages, *++at, 10);)
        continue;
    return pages;
}
