#include "decoder/outside/target/files.h"

#include "decoder/outside/kernel/clock.h"
#include "unwind/rule_cache.h"
#include "unwind/search_table.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO_NAME         "[vdso]"
#define DELETED_MARK      " (deleted)"
#define IDLE_FILES_MAX    512
#define COPY_SIZE_MAX     (1u << 30)
#define HEADER_SEARCH_MAX 64 /* pages */
#define BUILD_ID_SIZE_MAX 64

/* A mapped file that someone cuts short would kill us. Its lost pages read as zeros instead. */
static void on_lost_page(int number, siginfo_t *fault, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)fault->si_addr & -PAGE_BYTES);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (fault->si_code == BUS_ADRERR && mmap(page, 1, PROT_READ, flags, -1, 0) == MAP_FAILED)
        signal(number, SIG_DFL);
}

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

static size_t name_size(const char *path)
{
    size_t size = strlen(path), rest = size - strlen(DELETED_MARK);
    return size > strlen(DELETED_MARK) && !strcmp(path + rest, DELETED_MARK) ? rest : size;
}

/* Gives an O_PATH descriptor, or -1. Only root can follow map_files. */
static int find_file(pid_t tid, const struct mapping *mapping, struct stat *status)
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
    bool is_deleted = mapping->path[name_size(mapping->path)];
    return found < 0 && is_deleted ? find_among_descriptors(tid, mapping, status) : found;
}

static struct bytes map_contents(int descriptor, size_t size)
{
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

/* Rebuilds the read-only part of a file that cannot be opened: enough to walk and identify it. */
static struct bytes copy_from_memory(pid_t tid, const struct mapping *mapping)
{
    uint64_t page[PAGE_BYTES / sizeof(uint64_t)];
    struct image image;
    if (!find_header(tid, mapping, bytes_of(page, sizeof page), &image) ||
        image.size > COPY_SIZE_MAX)
        return bytes_of(NULL, 0);
    struct bytes copy = map_contents(-1, image.size);
    for (size_t i = 0; i < image.segment_count; i++) {
        const Elf64_Phdr *segment = &image.segments[i];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            segment->p_offset < copy.size && segment->p_filesz <= copy.size - segment->p_offset)
            proc_read_memory(tid, image.bias + segment->p_vaddr,
                             (void *)(copy.data + segment->p_offset), segment->p_filesz);
    }
    return copy;
}

/* Every 64-bit process has the same one, so ours serves even for a process that has gone. */
static struct bytes copy_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    struct bytes copy =
        map_contents(-1, header ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0);
    if (header && copy.size)
        memcpy((void *)copy.data, header, copy.size);
    return copy;
}

static int64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void describe(struct code_file *file, const char *path, const struct stat *status)
{
    uint64_t unused;
    file->image.start -= file->image.bias;
    file->image.bias = 0;
    file->record = (struct module_record){
        .size = file->image.size,
        .link_address = file->image.start,
        .build_id = image_build_id(&file->image, &unused),
        .path = bytes_of(allocated(strndup(path, name_size(path))), name_size(path)),
    };
    if (file->record.build_id.size > BUILD_ID_SIZE_MAX)
        file->record.build_id.size = 0;
    if (!file->record.build_id.size) {
        file->record.file_size = status->st_size;
        file->record.file_modified = nanoseconds_of(status->st_mtim) / NS_PER_US;
    }
    struct view table = file_section(file, ".gopclntab");
    go_table_open(&file->go, table.size ? table : file_section(file, ".data.rel.ro.gopclntab"),
                  file_section(file, ".go.module"), file_section(file, ".text"));
}

static void close_file(struct code_file *file)
{
    if (file->image.file.size)
        munmap((void *)file->image.file.data, file->image.file.size);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free((void *)file->image.search_table.data);
    free((void *)file->record.path.data);
    free(file);
}

static struct code_file *open_file(int found, const struct stat *status, pid_t tid,
                                   const struct mapping *mapping)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", found);
    struct code_file *file = allocated(malloc(sizeof *file));
    *file = (struct code_file){mapping->device, mapping->inode, nanoseconds_of(status->st_mtim),
                               .descriptor = found < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC)};
    struct bytes contents = file->descriptor >= 0 ? map_contents(file->descriptor, status->st_size)
                            : mapping->inode      ? copy_from_memory(tid, mapping)
                                                  : copy_vdso();
    if (!image_from_file(&file->image, contents, 0)) {
        file->image.file = contents;
        close_file(file);
        return NULL;
    }
    describe(file, mapping->path, status);
    return file;
}

struct code_file *files_get(struct files *files, pid_t tid, const struct mapping *mapping)
{
    if (!mapping->inode && strcmp(mapping->path, VDSO_NAME) != 0)
        return NULL;
    if (!files->open.count)
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_lost_page, .sa_flags = SA_SIGINFO},
                  NULL);
    struct stat status = {0};
    int found = mapping->inode ? find_file(tid, mapping, &status) : -1;
    if (found < 0)
        status = (struct stat){0};
    struct code_file *file = NULL;
    for (size_t i = files->open.count; !file && i--;) {
        struct code_file *known = files->open.items[i];
        if (known->inode == mapping->inode && known->device == mapping->device &&
            (found < 0 || known->changed_at == nanoseconds_of(status.st_mtim)))
            file = known;
    }
    if (!file && (file = open_file(found, &status, tid, mapping)))
        ARRAY_PUSH(&files->open, file);
    if (found >= 0)
        close(found);
    if (file)
        file->users++;
    return file;
}

void files_release(struct files *files, struct code_file *file)
{
    if (--file->users || file->record.id)
        return;
    /* Only an open descriptor keeps the inode's number from going to another file. */
    if (file->descriptor >= 0 && files->open.count - files->by_id.count <= IDLE_FILES_MAX)
        return;
    size_t index = 0;
    while (files->open.items[index] != file)
        index++;
    files->open.items[index] = files->open.items[--files->open.count];
    close_file(file);
}

uint32_t files_id(struct files *files, struct code_file *file)
{
    if (!file->record.id && files->by_id.count < RULE_CACHE_ID_MAX) {
        ARRAY_PUSH(&files->by_id, file);
        file->record.id = files->by_id.count;
        search_table_add(&file->image, file->image.file, malloc);
    }
    return file->record.id;
}

bool file_start(const struct code_file *file, const struct mapping *mapping, uintptr_t *start)
{
    for (size_t i = 0; i < file->image.segment_count; i++) {
        const Elf64_Phdr *segment = &file->image.segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            mapping->offset >= (segment->p_offset & -PAGE_BYTES) &&
            mapping->offset < segment->p_offset + segment->p_filesz) {
            uintptr_t linked = segment->p_vaddr + mapping->offset - segment->p_offset;
            *start = mapping->start - linked + file->image.start;
            return true;
        }
    }
    return false;
}

static struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size)
{
    struct cursor cursor = cursor_over(whole);
    cursor_take(&cursor, offset);
    return cursor_take(&cursor, size);
}

static Elf64_Shdr section_header(struct bytes contents, unsigned index)
{
    Elf64_Shdr section = {0};
    const Elf64_Ehdr *header = (const void *)contents.data;
    struct bytes bytes =
        part_of(contents, header->e_shoff + index * sizeof section, sizeof section);
    if (bytes.size)
        memcpy(&section, bytes.data, sizeof section);
    return section;
}

struct view file_section(const struct code_file *file, const char *name)
{
    struct bytes contents = file->image.file;
    const Elf64_Ehdr *header = (const void *)contents.data;
    uint64_t names = section_header(contents, header->e_shstrndx).sh_offset;
    for (unsigned i = 0; names && i < header->e_shnum; i++) {
        Elf64_Shdr section = section_header(contents, i);
        struct bytes own = part_of(contents, names + section.sh_name, strlen(name) + 1);
        if (own.size && !memcmp(own.data, name, own.size)) {
            struct bytes bytes = part_of(contents, section.sh_offset, section.sh_size);
            return (struct view){section.sh_addr, bytes.size, bytes.data};
        }
    }
    return (struct view){0};
}

void files_free(struct files *files)
{
    for (size_t i = 0; i < files->open.count; i++)
        close_file(files->open.items[i]);
    free(files->open.items);
    free(files->by_id.items);
}
