#include "libprof/signal/modules/module_copy.h"

#include "libprof/signal/os/kernel.h"

#include <elf.h>
#include <sys/resource.h>
#include <sys/uio.h>

/* Keeps a handler short. The names lie at the start, and only annotate needs the code. */
#define SEGMENT_SIZE_MAX (8 << 20)

/* The kernel reads the memory, so a page that has gone gives an error and not a fault. */
static bool put(int copy, uintptr_t address, size_t size, uint64_t offset)
{
    struct rlimit limit = {0};
    KERNEL(getrlimit, RLIMIT_FSIZE, &limit);
    return offset + size <= limit.rlim_cur && /* or else SIGXFSZ */
           KERNEL(lseek, copy, offset, SEEK_SET) >= 0 &&
           KERNEL(writev, copy, &(struct iovec){(void *)address, size}, 1) == (long)size;
}

static bool get(int copy, void *bytes, size_t size, uint64_t offset)
{
    return KERNEL(pread64, copy, bytes, size, offset) == (long)size;
}

static bool is_worth_copying(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_DYNAMIC ||
           (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            (segment->p_filesz <= SEGMENT_SIZE_MAX || !segment->p_offset));
}

static bool fill(int copy, const struct module_record *module)
{
    Elf64_Ehdr header;
    if (!put(copy, module->address, PAGE_BYTES, 0) || !get(copy, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    uintptr_t bias = module->address - module->link_address;
    for (size_t index = 0; index < header.e_phnum; index++) {
        Elf64_Phdr segment;
        if (!get(copy, &segment, sizeof segment, header.e_phoff + index * sizeof segment))
            return false;
        if (is_worth_copying(&segment) &&
            !put(copy, bias + segment.p_vaddr, SMALLER(segment.p_filesz, SEGMENT_SIZE_MAX),
                 segment.p_offset))
            return false;
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    return put(copy, (uintptr_t)&header, sizeof header, 0);
}

int module_copy(const struct module_record *module)
{
    int copy = KERNEL(memfd_create, "prof-module", MFD_CLOEXEC);
    if (copy < 0 || fill(copy, module))
        return copy < 0 ? -1 : copy;
    KERNEL(close, copy);
    return -1;
}
