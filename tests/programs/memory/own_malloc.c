/* Linked into a program, it stands for an allocator that is linked statically. */
#include <stddef.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    return __libc_malloc(size);
}
