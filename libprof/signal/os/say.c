#include "libprof/signal/os/say.h"

#include "libprof/libc/any.h"
#include "libprof/signal/os/descriptor.h"
#include "libprof/signal/os/kernel.h"

#include <poll.h>

#define WORDS_MAX 8

/* The function came with glibc 2.32. The array has always had at least this many texts. */
LINK_IF_PRESENT(const char *(int), strerrordesc_np);
LINK_IF_PRESENT(const char *const[125], sys_errlist);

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
    unsigned number = error < 0 ? -error : error;
    const char *text = NULL;
    if (linked_strerrordesc_np)
        text = linked_strerrordesc_np((int)number);
    else if (number < sizeof linked_sys_errlist / sizeof *linked_sys_errlist)
        text = linked_sys_errlist[number];
    return text ? text : "Unknown error";
}
