/* A library shaped like glibc 2.41, whose read and write enter the kernel in shared helpers. */
#include "raw_call.h"

#include <sys/syscall.h>
#include <sys/types.h>

#define HELPER __attribute__((noinline, visibility("hidden")))

HELPER long __internal_syscall_cancel(long file, const void *data, size_t size, long number)
{
    return raw_call(number, file, (long)data, (long)size, 0);
}

HELPER long __syscall_cancel(long file, const void *data, size_t size, long number)
{
    long result = __internal_syscall_cancel(file, data, size, number);
    return result < 0 ? -1 : result;
}

ssize_t read(int file, void *data, size_t size)
{
    return __syscall_cancel(file, data, size, SYS_read);
}

ssize_t write(int file, const void *data, size_t size)
{
    return __syscall_cancel(file, data, size, SYS_write);
}

const char *gnu_get_libc_version(void)
{
    return "2.41";
}
