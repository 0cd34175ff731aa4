/* The program's own anonymous mappings. One that only reserves addresses does not count. */
#include "libprof/heap/wrap/countdown.h"
#include "libprof/heap/wrap/wrappers.h"
#include "libprof/next.h"

#include <link.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define RECENT_BITS 10

static uintptr_t allocator_start, allocator_size, page_size = 1;

/* mremap is not told what kind of mapping it moves, and a small one is seldom sampled. */
static _Atomic uintptr_t recent[1 << RECENT_BITS];

static int note_if_allocator(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)address - start < segment->p_memsz) {
            allocator_start = start;
            allocator_size = segment->p_memsz;
        }
    }
    return allocator_size != 0;
}

void mmap_ignore_library(const void *address)
{
    page_size = getauxval(AT_PAGESZ);
    dl_iterate_phdr(note_if_allocator, (void *)address);
}

static size_t in_pages(size_t size)
{
    return (size + page_size - 1) & -page_size;
}

static void count_mapping(void *start, size_t size, const void *caller)
{
    recent[address_hash((uintptr_t)start, RECENT_BITS)] = (uintptr_t)start;
    if (!countdown_passes(in_pages(size)))
        countdown_sample(start, in_pages(size), caller, true);
}

/* True if it is known to have been one that counts. */
static bool forget_mapping(void *start, size_t size)
{
    uintptr_t address = (uintptr_t)start;
    bool was_sampled = prof_range_remove(address, in_pages(size));
    _Atomic uintptr_t *entry = &recent[address_hash(address, RECENT_BITS)];
    return atomic_compare_exchange_strong(entry, &address, 0) || was_sampled;
}

#define WRAP_MMAP(name)                                                                            \
    WRAPPER(void *, name, void *wanted, size_t size, int access, int flags, int fd, off_t offset)  \
    {                                                                                              \
        void *start = NEXT(name)(wanted, size, access, flags, fd, offset);                         \
        const void *caller = __builtin_return_address(0);                                          \
        if (start == MAP_FAILED || (uintptr_t)caller - allocator_start < allocator_size)           \
            return start;                                                                          \
        if (flags & MAP_FIXED)                                                                     \
            forget_mapping(start, size);                                                           \
        if (flags & MAP_ANONYMOUS && access & PROT_WRITE && !(flags & MAP_NORESERVE))              \
            count_mapping(start, size, caller);                                                    \
        return start;                                                                              \
    }

WRAP_MMAP(mmap)
WRAP_MMAP(mmap64)

WRAPPER(int, munmap, void *start, size_t size)
{
    if (size && !((uintptr_t)start & (page_size - 1)))
        forget_mapping(start, size);
    return NEXT(munmap)(start, size);
}

WRAPPER(void *, mremap, void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    void *start = NEXT(mremap)(old, old_size, size, flags, wanted);
    if (start == MAP_FAILED || !old_size)
        return start;
    bool counts = forget_mapping(old, old_size);
    if (flags & MREMAP_FIXED)
        forget_mapping(start, size);
    if (counts)
        count_mapping(start, size, __builtin_return_address(0));
    return start;
}
