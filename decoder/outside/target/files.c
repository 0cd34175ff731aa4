#include "decoder/outside/target/files.h"

#include "decoder/outside/kernel/clock.h"
#include "decoder/outside/target/file_access.h"
#include "unwind/rule_cache.h"
#include "unwind/search_table.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define VDSO_NAME         "[vdso]"
#define IDLE_FILES_MAX    512
#define HEADERS_SIZE_MAX  (16u << 20)
#define BUILD_ID_SIZE_MAX 64
#define COPY_SIZE_MAX     (64u << 20)
#define COPIES_SIZE_MAX   (512u << 20)

static int64_t changed_at(const struct stat *status)
{
    return status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
}

/* The file up to the end of its program headers. Reading it leaves nothing of it open. */
static struct bytes read_headers(int descriptor)
{
    Elf64_Ehdr header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header ||
        header.e_phoff > HEADERS_SIZE_MAX)
        return bytes_of(NULL, 0);
    size_t size = header.e_phnum * sizeof(Elf64_Phdr);
    struct bytes copy = file_map(-1, MAX(header.e_phoff + size, sizeof header));
    if (copy.size &&
        pread(descriptor, (void *)(copy.data + header.e_phoff), size, (off_t)header.e_phoff) > 0)
        memcpy((void *)copy.data, &header, sizeof header);
    return copy;
}

static void unmap(struct bytes contents)
{
    if (contents.size)
        munmap((void *)contents.data, contents.size);
}

/* Takes over `contents`. False if they are not ELF, or are laid out unlike the ones before. */
static bool set_contents(struct code_file *file, struct bytes contents)
{
    struct image image;
    if (!image_from_file(&image, contents, 0) ||
        (file->image.size &&
         (image.size != file->image.size || -image.bias != file->image.start))) {
        unmap(contents);
        return false;
    }
    unmap(file->image.file);
    image.start -= image.bias;
    image.bias = 0;
    file->image = image;
    file->code = image_extent(&image, PF_X);
    return true;
}

/* An open file cannot be unmounted, and a command that builds an image may want to. */
static int keep_open(struct files *files, int descriptor, const struct mapping *mapping,
                     const struct stat *status)
{
    if (descriptor < 0 || file_is_systems(mapping, status) || status->st_size > COPY_SIZE_MAX ||
        files->copied + status->st_size > COPIES_SIZE_MAX)
        return descriptor;
    int copy = file_copy(descriptor, status);
    if (copy < 0)
        return descriptor;
    close(descriptor);
    files->copied += status->st_size;
    return copy;
}

static void describe(struct code_file *file, const struct stat *status)
{
    uint64_t unused;
    struct module_record *record = &file->record;
    record->build_id = image_build_id(&file->image, &unused);
    if (record->build_id.size > BUILD_ID_SIZE_MAX)
        record->build_id.size = 0;
    if (!record->build_id.size && file->descriptor >= 0) {
        record->file_size = status->st_size;
        record->file_modified = changed_at(status) / NS_PER_US;
    }
    struct view table = file_section(file, ".gopclntab");
    go_table_open(&file->go, table.size ? table : file_section(file, ".data.rel.ro.gopclntab"),
                  file_section(file, ".go.module"), file_section(file, ".text"));
    search_table_add(&file->image, file->image.file, malloc);
}

void files_load(struct files *files, struct code_file *file, pid_t tid, struct mapping mapping)
{
    if (file->is_loaded)
        return;
    file->is_loaded = true;
    mapping.path = file->path;
    struct stat status = {0};
    int found = file->inode ? file_find(tid, &mapping, &status) : -1;
    if (found >= 0 && changed_at(&status) == file->changed_at)
        file->descriptor = keep_open(files, file_open_found(found), &mapping, &status);
    if (found >= 0)
        close(found);
    if (file->descriptor >= 0 && !set_contents(file, file_map(file->descriptor, status.st_size))) {
        close(file->descriptor);
        file->descriptor = -1;
    }
    if (file->descriptor < 0 && !file->is_from_memory)
        set_contents(file, file_copy_from_memory(tid, &mapping));
    describe(file, &status);
    if (files->by_id.count < RULE_CACHE_ID_MAX) {
        ARRAY_PUSH(&files->by_id, file);
        file->record.id = files->by_id.count;
    }
}

static void free_file(struct code_file *file)
{
    unmap(file->image.file);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free((void *)file->image.search_table.data);
    free(file->path);
    free(file);
}

static struct code_file *new_file(int found, const struct stat *status, pid_t tid,
                                  const struct mapping *mapping)
{
    int descriptor = file_open_found(found);
    struct code_file *file = allocated(malloc(sizeof *file));
    *file = (struct code_file){mapping->device,    mapping->inode,
                               changed_at(status), .path = allocated(strdup(mapping->path)),
                               .descriptor = -1,   .is_from_memory = descriptor < 0};
    bool is_elf = set_contents(file, descriptor >= 0  ? read_headers(descriptor)
                                     : mapping->inode ? file_copy_from_memory(tid, mapping)
                                                      : file_copy_vdso());
    if (descriptor >= 0)
        close(descriptor);
    if (!is_elf) {
        free_file(file);
        return NULL;
    }
    file->record =
        (struct module_record){.size = file->image.size,
                               .link_address = file->image.start,
                               .path = bytes_of(file->path, mapping_name_size(file->path))};
    return file;
}

struct code_file *files_get(struct files *files, pid_t tid, const struct mapping *mapping)
{
    if (!mapping->inode && strcmp(mapping->path, VDSO_NAME) != 0)
        return NULL;
    struct stat status = {0};
    int found = mapping->inode ? file_find(tid, mapping, &status) : -1;
    if (found < 0)
        status = (struct stat){0};
    /* An inode's number goes to another file only once no process has the old one mapped. */
    struct code_file *file = NULL;
    for (size_t i = files->known.count; !file && i--;) {
        struct code_file *known = files->known.items[i];
        if (known->inode == mapping->inode && known->device == mapping->device &&
            (found >= 0 ? known->changed_at == changed_at(&status)
                        : known->users || !mapping->inode || !strcmp(known->path, mapping->path)))
            file = known;
    }
    if (!file && (file = new_file(found, &status, tid, mapping)))
        ARRAY_PUSH(&files->known, file);
    if (found >= 0)
        close(found);
    if (file)
        file->users++;
    return file;
}

void files_release(struct files *files, struct code_file *file)
{
    if (--file->users || file->record.id ||
        files->known.count - files->by_id.count <= IDLE_FILES_MAX)
        return;
    size_t index = 0;
    while (files->known.items[index] != file)
        index++;
    files->known.items[index] = files->known.items[--files->known.count];
    free_file(file);
}

bool file_start(const struct code_file *file, const struct mapping *mapping, uintptr_t *start)
{
    for (size_t i = 0; i < file->image.segment_count; i++) {
        const Elf64_Phdr *segment = &file->image.segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            mapping->offset >= (segment->p_offset & -(uintptr_t)getpagesize()) &&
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
    for (size_t i = 0; i < files->known.count; i++)
        free_file(files->known.items[i]);
    free(files->known.items);
    free(files->by_id.items);
}
