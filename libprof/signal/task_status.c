#include "libprof/signal/task_status.h"

#include "libprof/signal/os/text.h"
#include "libprof/signal/thread.h"

#include <fcntl.h>

uint64_t number_at(const char *text, unsigned base)
{
    for (uint64_t value = 0;; text++) {
        unsigned digit = *text >= 'a' ? *text - 'a' + 10u : (unsigned)(*text - '0');
        if (digit >= base)
            return value;
        value = value * base + digit;
    }
}

bool task_status_read(struct thread *thread, const char *field, unsigned base, uint64_t *value)
{
    char *text = (char *)thread->batch.scratch;
    struct writer path = writer_over(text, SAMPLE_BYTES_MAX);
    text_put(&path, "/proc/self/task/");
    text_put_number(&path, thread->tid);
    text_put(&path, "/status");
    text_end(&path);
    long fd = KERNEL(openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long size = KERNEL(read, fd, text, (size_t)SAMPLE_BYTES_MAX - 1);
    KERNEL(close, fd);
    text[LARGER(size, 0)] = '\0';
    const char *found = strstr(text, field);
    if (found)
        *value = number_at(found + strlen(field), base);
    return found != NULL;
}
