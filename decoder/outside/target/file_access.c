#include "decoder/outside/target/file_access.h"

#include "unwind/image.h"
#include "unwind/processor.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define DELETED_MARK      " (deleted)"
#define COPY_SIZE_MAX     (1u << 30)
#define HEADER_SEARCH_MAX 64 /* pages */

/* O_PATH comes first, since the process chooses the path, and opening a device has effects. */
static int find_if_mapped(int folder, const char *path, const struct mapping *mapping,
                          struct stat *status)
{
    int found = openat(folder, path, O_PATH | O_CLOEXEC);
    /* Devices are not compared: on btrfs and overlayfs a mapping shows another than stat does. */
    if (found < 0 ||
        (!fstat(found, status) && S_ISREG(status->st_mode) && status->st_ino == mapping->inode))
        return found;
    close(found);
    return -1;
}

/* Code from a memfd or a deleted file can still be had while the process holds it open. */
static int find_among_descriptors(pid_t tid, const struct mapping *mapping, struct stat *status)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", tid);
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    int found = -1;
    for (const struct dirent *entry; found < 0 && (entry = readdir(folder));)
        found = find_if_mapped(dirfd(folder), entry->d_name, mapping, status);
    closedir(folder);
    return found;
}

size_t mapping_name_size(const char *path)
{
    size_t size = strlen(path), rest = size - strlen(DELETED_MARK);
    return size > strlen(DELETED_MARK) && !strcmp(path + rest, DELETED_MARK) ? rest : size;
}

/* Only root can follow map_files. */
int file_find(pid_t tid, const struct mapping *mapping, struct stat *status)
{
    char paths[3][PATH_MAX + 64];
    snprintf(paths[0], sizeof paths[0], "/proc/%d/root%s", tid, mapping->path);
    snprintf(paths[1], sizeof paths[1], "/proc/%d/map_files/%" PRIxPTR "-%" PRIxPTR, tid,
             mapping->start, mapping->end);
    snprintf(paths[2], sizeof paths[2], "/proc/%d/exe", tid);
    const char *ways[] = {mapping->path, paths[0], paths[1], paths[2]};
    int found = -1;
    for (size_t i = 0; found < 0 && i < COUNT_OF(ways); i++) {
        found = find_if_mapped(AT_FDCWD, ways[i], mapping, status);
        /* Another file system may have the same path and inode number, as a snapshot does. */
        if (found >= 0 && i == 0 && status->st_dev != mapping->device) {
            int nearer = find_if_mapped(AT_FDCWD, ways[1], mapping, status);
            close(found);
            found = nearer >= 0 ? nearer : find_if_mapped(AT_FDCWD, ways[0], mapping, status);
        }
    }
    bool is_deleted = mapping->path[mapping_name_size(mapping->path)];
    return found < 0 && is_deleted ? find_among_descriptors(tid, mapping, status) : found;
}

/* A mapped file that someone cuts short would kill us. Its lost pages read as zeros instead. */
static void on_lost_page(int number, siginfo_t *fault, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)fault->si_addr & -(uintptr_t)getpagesize());
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (fault->si_code == BUS_ADRERR && mmap(page, 1, PROT_READ, flags, -1, 0) == MAP_FAILED)
        signal(number, SIG_DFL);
}

struct bytes file_map(int descriptor, size_t size)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_lost_page, .sa_flags = SA_SIGINFO},
              NULL);
    int flags = MAP_PRIVATE | (descriptor < 0 ? MAP_ANONYMOUS : 0);
    int protection = PROT_READ | (descriptor < 0 ? PROT_WRITE : 0);
    void *memory = mmap(NULL, size, protection, flags, descriptor, 0);
    return memory == MAP_FAILED ? bytes_of(NULL, 0) : bytes_of(memory, size);
}

/* The header lies before the code by the code's offset, and by any pages between the segments. */
static bool find_header(pid_t tid, const struct mapping *mapping, struct bytes page,
                        struct image *image)
{
    for (unsigned skipped = 0; skipped < HEADER_SEARCH_MAX; skipped++) {
        uintptr_t start = mapping->start - mapping->offset - skipped * PAGE_BYTES;
        if (proc_read_memory(tid, start, (void *)page.data, page.size) == page.size &&
            image_from_file(image, page, start))
            return true;
    }
    return false;
}

struct bytes file_copy_from_memory(pid_t tid, const struct mapping *mapping)
{
    uint64_t page[PAGE_BYTES / sizeof(uint64_t)];
    struct image image;
    if (!find_header(tid, mapping, bytes_of(page, sizeof page), &image) ||
        image.size > COPY_SIZE_MAX)
        return bytes_of(NULL, 0);
    struct bytes copy = file_map(-1, image.size);
    for (size_t i = 0; i < image.segment_count; i++) {
        const Elf64_Phdr *segment = &image.segments[i];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            segment->p_offset < copy.size && segment->p_filesz <= copy.size - segment->p_offset)
            proc_read_memory(tid, image.bias + segment->p_vaddr,
                             (void *)(copy.data + segment->p_offset), segment->p_filesz);
    }
    return copy;
}

/* Every 64-bit process has the same vDSO, so ours serves even for a process that has gone. */
struct bytes file_copy_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    struct bytes copy =
        file_map(-1, header ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0);
    if (header && copy.size)
        memcpy((void *)copy.data, header, copy.size);
    return copy;
}

int file_open_found(int found)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", found);
    return found < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
}

bool file_is_systems(const struct mapping *mapping, const struct stat *status)
{
    struct stat usr;
    return (!strncmp(mapping->path, "/usr/", 5) || !strncmp(mapping->path, "/lib", 4)) &&
           !stat("/usr", &usr) && usr.st_dev == status->st_dev;
}

/* With no build id, the time is part of what identifies a file, so the copy gets it too. */
int file_copy(int descriptor, const struct stat *status)
{
    int copy = memfd_create("code", MFD_CLOEXEC);
    off_t offset = 0;
    while (copy >= 0 && offset < status->st_size &&
           sendfile(copy, descriptor, &offset, status->st_size - offset) > 0)
        continue;
    if (copy < 0 || (offset == status->st_size &&
                     !futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim})))
        return copy;
    close(copy);
    return -1;
}
