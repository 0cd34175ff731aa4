#include "decoder/symbols/elf_file.h"

#include "common/array.h"
#include "decoder/symbols/regular_file.h"
#include "decoder/symbols/segments.h"

#include <elf.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct elf_file *elf_file_open(const char *path)
{
    return elf_file_adopt(open_regular_file(path), path);
}

/* libbfd's complaints quote the file's own bytes, and the binary's status says what matters. */
static void ignore_complaint(const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
}

static bool map_contents(struct elf_file *file)
{
    struct stat status;
    if (fstat(file->descriptor, &status) || status.st_size < (off_t)sizeof(Elf64_Ehdr))
        return false;
    void *contents = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (contents == MAP_FAILED)
        return false;
    file->contents = bytes_of(contents, status.st_size);
    return true;
}

static void unmap_contents(struct elf_file *file)
{
    if (file->contents.size)
        munmap((void *)file->contents.data, file->contents.size);
    file->contents = (struct bytes){0};
}

/* Checked first, so that libbfd's readers of other formats never see the file. */
static bool is_elf_object(const Elf64_Ehdr *header)
{
    return !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_type != ET_CORE;
}

static bool rebuild(struct elf_file *file)
{
    close(file->descriptor);
    file->descriptor = sections_from_segments(file->contents);
    file->rebuilt = true;
    unmap_contents(file);
    return map_contents(file);
}

static bool read_headers(struct elf_file *file)
{
    if (fstat(file->descriptor, &file->status) || !map_contents(file) ||
        !is_elf_object((const Elf64_Ehdr *)file->contents.data) ||
        (lacks_sections(file->contents) && !rebuild(file)))
        return false;
    lseek(file->descriptor, 0, SEEK_SET); /* where libbfd takes it to be */
    file->bfd = bfd_fopen(file->path, NULL, "rb", dup(file->descriptor));
    if (!file->bfd)
        return false;
    file->bfd->plugin_format = bfd_plugin_no;
    return bfd_check_format(file->bfd, bfd_object) &&
           bfd_get_flavour(file->bfd) == bfd_target_elf_flavour;
}

struct elf_file *elf_file_adopt(int descriptor, const char *path)
{
    if (descriptor < 0)
        return NULL;
    bfd_init();
    bfd_set_error_handler(ignore_complaint);

    struct elf_file *file = allocated(calloc(1, sizeof *file));
    file->path = allocated(strdup(path));
    file->descriptor = descriptor;
    if (!read_headers(file)) {
        elf_file_close(file);
        errno = ENOEXEC;
        return NULL;
    }
    if (file->bfd->build_id)
        file->build_id = bytes_of(file->bfd->build_id->data, file->bfd->build_id->size);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    if (file->bfd)
        bfd_close(file->bfd);
    if (file->descriptor >= 0)
        close(file->descriptor);
    unmap_contents(file);
    free(file->path);
    free(file);
}

static struct elf_section contents_of(const struct elf_file *file, const asection *section)
{
    if (!section || !(section->flags & SEC_HAS_CONTENTS))
        return (struct elf_section){0};
    struct cursor cursor = cursor_over(file->contents);
    cursor_take(&cursor, section->filepos);
    return (struct elf_section){section->vma, cursor_take(&cursor, section->size)};
}

struct elf_section elf_file_section(const struct elf_file *file, const char *name)
{
    return contents_of(file, bfd_get_section_by_name(file->bfd, name));
}

struct elf_section elf_file_code_at(const struct elf_file *file, uint64_t address)
{
    for (const asection *section = file->bfd->sections; section; section = section->next) {
        if (section->flags & SEC_CODE && address - section->vma < section->size)
            return contents_of(file, section);
    }
    return (struct elf_section){0};
}

bool elf_file_has_code(const struct elf_file *file)
{
    for (const asection *section = file->bfd->sections; section; section = section->next) {
        if (section->flags & SEC_CODE && section->flags & SEC_HAS_CONTENTS)
            return true;
    }
    return false;
}

bool elf_file_has_symbol_table(const struct elf_file *file)
{
    return bfd_get_symtab_upper_bound(file->bfd) > (long)sizeof(asymbol *);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info").contents.size ||
           elf_file_section(file, ".zdebug_info").contents.size;
}

bool elf_find_relocation(struct elf_section section, uint64_t address, Elf64_Rela *relocation)
{
    struct cursor cursor = cursor_over(section.contents);
    while (cursor.left >= sizeof *relocation) {
        memcpy(relocation, cursor_take(&cursor, sizeof *relocation).data, sizeof *relocation);
        if (relocation->r_offset == address)
            return true;
    }
    return false;
}

uint64_t elf_file_pointer_at(const struct elf_file *file, struct elf_section section,
                             uint64_t address)
{
    struct cursor stored = elf_section_cursor(section, address);
    uint64_t pointer = cursor_fixed(&stored, sizeof pointer);
    Elf64_Rela relocation;
    if (!pointer &&
        (elf_find_relocation(elf_file_section(file, ".rela.dyn"), address, &relocation) ||
         elf_find_relocation(elf_file_section(file, ".rela"), address, &relocation)))
        return relocation.r_addend;
    return pointer;
}

struct cursor elf_section_cursor(struct elf_section section, uint64_t address)
{
    struct cursor cursor = cursor_over(section.contents);
    cursor_take(&cursor, address - section.address);
    return cursor;
}
