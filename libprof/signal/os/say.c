#include "libprof/signal/os/say.h"

#include "libprof/signal/os/descriptor.h"
#include "libprof/signal/os/kernel.h"

#include <poll.h>

#define WORDS_MAX 8

static struct descriptor standard_error;

void say_init(void)
{
    descriptor_observe(&standard_error, STDERR_FILENO);
}

static struct iovec part(const char *text)
{
    return (struct iovec){(void *)text, strlen(text)};
}

void say_line(const char *const *words)
{
    struct pollfd ready = {STDERR_FILENO, POLLOUT, 0};
    KERNEL(ppoll, &ready, 1L, &(struct timespec){0, 0}, NULL, 0L);
    if (ready.revents != POLLOUT || !descriptor_intact(&standard_error))
        return;
    struct iovec parts[WORDS_MAX + 2];
    int count = 0;
    parts[count++] = part("libprof: ");
    while (*words && count <= WORDS_MAX)
        parts[count++] = part(*words++);
    parts[count++] = part("\n");
    descriptor_write(&standard_error, parts, count);
}

const char *error_text(int error)
{
    const char *text = strerrordesc_np(error < 0 ? -error : error);
    return text ? text : "Unknown error";
}
