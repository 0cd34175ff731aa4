#include "libprof/signal/modules/module_file.h"

#include "libprof/signal/os/kernel.h"

#include <fcntl.h>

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
static size_t read_mapping_link(struct module_scratch *scratch, long thread, uintptr_t start,
                                uintptr_t end)
{
    struct writer link = writer_over(scratch->link, sizeof scratch->link);
    put_text(&link, thread ? "/proc/" : "/proc/self");
    if (thread)
        put_number(&link, thread, 10);
    put_text(&link, "/map_files/");
    put_number(&link, start & -PAGE_BYTES, 16);
    put_text(&link, "-");
    put_number(&link, (end + PAGE_BYTES - 1) & -PAGE_BYTES, 16);
    writer_fixed(&link, 0, 1);
    long size = KERNEL(readlinkat, AT_FDCWD, scratch->link, scratch->path, PATH_MAX - 1L);
    return size > 0 && scratch->path[0] == '/' ? size : 0;
}

/*
 * The kernel's name for the file is right whatever has happened to links and to the current folder,
 * and costs no descriptor. It is kept under a mapping's exact range, so any segment will do that
 * the program has not split.
 */
static size_t path_from_kernel(const struct image *image, long thread,
                               struct module_scratch *scratch)
{
    size_t size = 0;
    for (size_t index = 0; index < image->segment_count && !size; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        uintptr_t start = image->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            size = read_mapping_link(scratch, thread, start, start + segment->p_filesz);
    }
    return size;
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

static size_t find_path(const struct image *image, struct module_scratch *scratch)
{
    size_t size = path_from_kernel(image, 0, scratch);
    if (!size) /* the main thread may have exited, and taken /proc/self's mappings with it */
        size = path_from_kernel(image, KERNEL(gettid), scratch);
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

void module_file_describe(const struct image *image, struct module_scratch *scratch,
                          struct module_file *file)
{
    struct module_record *record = &file->record;
    record->address = image->start;
    record->size = image->size;
    record->link_address = image->start - image->bias;
    record->build_id = image_build_id(image, &file->build_id_offset);
    if (record->build_id.size > BUILD_ID_SIZE_MAX)
        record->build_id.size = 0;

    /* A deleted file keeps a size and time of 0, which its replacement will not match. */
    size_t size = find_path(image, scratch);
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

static int open_if_same(const void *path, const struct module_file *file)
{
    int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int descriptor = KERNEL(openat, AT_FDCWD, path, flags);
    if (descriptor < 0)
        return -1;
    if (is_same_file(descriptor, file))
        return descriptor;
    KERNEL(close, descriptor);
    return -1;
}

int module_file_open(const struct module_file *file)
{
    if (file->record.path.data[0] != '/')
        return -1;
    int descriptor = open_if_same(file->record.path.data, file);
    /* The program itself can be had even after it has been replaced on disk. */
    return descriptor >= 0 ? descriptor : open_if_same("/proc/thread-self/exe", file);
}
