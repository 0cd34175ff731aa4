#include "libprof/signal/modules/module_file.h"

#include "libprof/signal/modules/module_copy.h"
#include "libprof/signal/os/kernel.h"

#include <fcntl.h>

uintptr_t mapping_granule;

static void put_text(struct writer *writer, const char *text)
{
    struct bytes bytes = bytes_of_text(text, PATH_MAX);
    writer_put(writer, bytes.data, bytes.size);
}

static void put_number(struct writer *writer, uint64_t number, unsigned base)
{
    uint64_t unit = 1;
    while (number / unit >= base)
        unit *= base;
    for (; unit; unit /= base)
        writer_put(writer, &"0123456789abcdef"[number / unit % base], 1);
}

/* `thread` is 0 for the main one. */
static void name_mapping(char link[static LINK_SIZE], long thread, struct address_range mapping)
{
    uintptr_t page = mapping_granule;
    struct writer name = writer_over(link, LINK_SIZE);
    put_text(&name, thread ? "/proc/" : "/proc/self");
    if (thread)
        put_number(&name, thread, 10);
    put_text(&name, "/map_files/");
    put_number(&name, mapping.start & -page, 16);
    put_text(&name, "-");
    put_number(&name, (mapping.start + mapping.size + page - 1) & -page, 16);
    writer_fixed(&name, 0, 1);
}

/*
 * The kernel's name for the file is right whatever has happened to links and to the current folder,
 * and costs no descriptor. /proc/PID/map_files lists it under a mapping's exact range, so each
 * segment is tried until one is found that the program has not split.
 */
static size_t path_from_kernel(const struct image *image, long thread,
                               struct module_scratch *scratch, struct module_file *file)
{
    for (size_t index = 0; index < image->segment_count; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        if (segment->p_type != PT_LOAD)
            continue;
        file->mapping = (struct address_range){image->bias + segment->p_vaddr, segment->p_filesz};
        name_mapping(scratch->link, thread, file->mapping);
        long size = KERNEL(readlinkat, AT_FDCWD, scratch->link, scratch->path, PATH_MAX - 1L);
        if (size > 0 && scratch->path[0] == '/')
            return size;
    }
    return 0;
}

static size_t path_from_loader(const char *name, struct module_scratch *scratch)
{
    struct writer path = writer_over(scratch->path, PATH_MAX - 1);
    if (name[0] != '/' && name[0] != '[') {
        long size = KERNEL(getcwd, scratch->path, PATH_MAX - 1L);
        path.size = size > 2 ? size - 1 : 0;
        put_text(&path, "/");
    }
    put_text(&path, name);
    return path.size;
}

static size_t find_path(const struct image *image, struct module_scratch *scratch,
                        struct module_file *file)
{
    size_t size = path_from_kernel(image, 0, scratch, file);
    if (!size) /* the main thread may have exited, and taken /proc/self's mappings with it */
        size = path_from_kernel(image, KERNEL(gettid), scratch, file);
    return size ? size : path_from_loader(image->name, scratch);
}

static size_t without_deleted_mark(const char *path, size_t size)
{
    static const char mark[] = " (deleted)";
    size_t rest = size - (sizeof mark - 1);
    return size >= sizeof mark && !memcmp(path + rest, mark, sizeof mark - 1) ? rest : size;
}

static uint64_t modified_time(const struct stat *status)
{
    return status->st_mtim.tv_sec * UINT64_C(1000000) + status->st_mtim.tv_nsec / 1000;
}

/* A memfd has no path, so it is loaded as /proc/self/fd/N, or by another name for that. */
static int descriptor_named(const char *name)
{
    const char *folder = strstr(name, "/fd/");
    const char *digit = folder ? folder + strlen("/fd/") : "";
    int number = *digit ? 0 : -1;
    for (; *digit >= '0' && *digit <= '9' && number < INT_MAX / 10 - 1; digit++)
        number = 10 * number + (*digit - '0');
    return *digit ? -1 : number;
}

void module_file_describe(const struct image *image, struct module_scratch *scratch,
                          struct module_file *file)
{
    struct module_record *record = &file->record;
    record->address = image->start;
    record->size = image->size;
    file->descriptor = descriptor_named(image->name);
    record->link_address = image->start - image->bias;
    record->build_id = image_build_id(image, &file->build_id_offset);
    if (record->build_id.size > BUILD_ID_SIZE_MAX)
        record->build_id.size = 0;

    /* A deleted file keeps a size and time of 0, which its replacement will not match. */
    size_t size = find_path(image, scratch, file);
    scratch->path[size] = '\0';
    record->path = bytes_of(scratch->path, without_deleted_mark(scratch->path, size));
    if (!record->build_id.size &&
        KERNEL(newfstatat, AT_FDCWD, scratch->path, &scratch->status, 0) == 0) {
        record->file_size = scratch->status.st_size;
        record->file_modified = modified_time(&scratch->status);
    }
}

static bool is_same_file(int descriptor, const struct module_file *file)
{
    const struct module_record *record = &file->record;
    struct stat status;
    if (KERNEL(fstat, descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!record->build_id.size)
        return record->file_size == (uint64_t)status.st_size &&
               record->file_modified == modified_time(&status);
    uint8_t id[BUILD_ID_SIZE_MAX];
    long size = KERNEL(pread64, descriptor, id, record->build_id.size, file->build_id_offset);
    return size == (long)record->build_id.size && !memcmp(id, record->build_id.data, size);
}

static int keep_if_same(int descriptor, const struct module_file *file)
{
    if (descriptor < 0)
        return -1;
    if (is_same_file(descriptor, file))
        return descriptor;
    KERNEL(close, descriptor);
    return -1;
}

static int open_if_same(const void *path, const struct module_file *file)
{
    int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    return keep_if_same(KERNEL(openat, AT_FDCWD, path, flags), file);
}

/*
 * The descriptor may refer to another file by now. It is checked before it is duplicated, since
 * closing a duplicate would drop the program's POSIX locks on that file.
 */
static int duplicate_if_same(const struct module_file *file)
{
    if (file->descriptor < 0 || !is_same_file(file->descriptor, file))
        return -1;
    return keep_if_same(KERNEL(fcntl, file->descriptor, F_DUPFD_CLOEXEC, 0), file);
}

int module_file_open(const struct module_file *file)
{
    if (file->record.path.data[0] != '/')
        return -1;
    int descriptor = open_if_same(file->record.path.data, file);
    /* These reach a file that has been deleted or replaced. The last takes CAP_SYS_ADMIN. */
    if (descriptor < 0)
        descriptor = open_if_same("/proc/thread-self/exe", file);
    if (descriptor < 0)
        descriptor = duplicate_if_same(file);
    if (descriptor >= 0)
        return descriptor;
    char link[LINK_SIZE];
    name_mapping(link, KERNEL(gettid), file->mapping);
    return open_if_same(link, file);
}

int module_file_open_or_copy(const struct module_file *file)
{
    int descriptor = module_file_open(file);
    if (descriptor >= 0 || file->record.path.data[0] != '/' || !file->record.build_id.size)
        return descriptor;
    return keep_if_same(module_copy(&file->record), file);
}
