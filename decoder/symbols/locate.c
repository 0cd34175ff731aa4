#include "decoder/symbols/locate.h"

#include "decoder/symbols/debuginfod.h"
#include "decoder/symbols/text.h"

#include <elf.h>
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
#define BUILD_ID_SIZE_MAX      64

/* The contents of .gnu_debuglink or .gnu_debugaltlink. */
struct link {
    const char *name;   /* NULL if there is no link */
    struct bytes proof; /* padding and a CRC; or a build id */
};

struct hunt {
    struct binary_identity wanted;
    const struct symbol_search *search;
    bool wants_image; /* false for a dwz file, which is only DWARF */
    struct binary_files found;
};

static struct link read_link(const struct elf_file *file, const char *section)
{
    struct bytes contents = file ? elf_file_section(file, section).contents : (struct bytes){0};
    size_t length = bytes_of_text((const char *)contents.data, contents.size).size;
    if (!length || length == contents.size)
        return (struct link){0};
    return (struct link){(const char *)contents.data,
                         bytes_of(contents.data + length + 1, contents.size - length - 1)};
}

static struct link debug_link(const struct hunt *hunt)
{
    return read_link(hunt->found.image, ".gnu_debuglink");
}

static bool has_linked_checksum(const struct elf_file *file, struct link link)
{
    uint32_t expected;
    if (link.proof.size < sizeof expected)
        return false;
    memcpy(&expected, link.proof.data + link.proof.size - sizeof expected, sizeof expected);
    return crc32_z(0, file->contents.data, file->contents.size) == expected;
}

static bool is_same_build(const struct hunt *hunt, const struct elf_file *file)
{
    const struct binary_identity *wanted = &hunt->wanted;
    if (wanted->build_id.size && file->build_id.size)
        return wanted->build_id.size == file->build_id.size &&
               !memcmp(wanted->build_id.data, file->build_id.data, file->build_id.size);
    if (hunt->found.image)
        return has_linked_checksum(file, debug_link(hunt));
    const struct timespec *modified = &file->status.st_mtim;
    return !wanted->build_id.size && wanted->file_size == file->contents.size &&
           wanted->file_modified == modified->tv_sec * UINT64_C(1000000) + modified->tv_nsec / 1000;
}

static bool is_complete(const struct hunt *hunt)
{
    return hunt->found.dwarf && (hunt->found.image || !hunt->wants_image);
}

/* Keeps the file for each role that it is the first to fill, or else closes it. */
static void consider(struct hunt *hunt, struct elf_file *file)
{
    struct binary_files *found = &hunt->found;
    if (file && is_same_build(hunt, file)) {
        if (!found->image && hunt->wants_image && elf_file_has_code(file))
            found->image = file;
        if (!found->symbols && hunt->wants_image && elf_file_has_symbol_table(file))
            found->symbols = file;
        if (!found->dwarf && elf_file_has_dwarf(file))
            found->dwarf = file;
    }
    if (file != found->image && file != found->symbols && file != found->dwarf)
        elf_file_close(file);
}

/* Frees the path, which may be NULL. */
static void try_path(struct hunt *hunt, char *path)
{
    if (path && !is_complete(hunt))
        consider(hunt, elf_file_open(path));
    free(path);
}

/* The kernel maps the whole file, and the section headers are its end. */
static struct elf_file *open_own_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int descriptor = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    if (pwrite(descriptor, header, size, 0) < 0) {
        close(descriptor);
        return NULL;
    }
    return elf_file_adopt(descriptor, VDSO_PATH);
}

static void try_recorded_path(struct hunt *hunt)
{
    const char *path = hunt->wanted.path;
    struct elf_file *file = strcmp(path, VDSO_PATH) ? elf_file_open(path) : open_own_vdso();
    hunt->found.path_error = file ? 0 : errno;
    consider(hunt, file);
}

static void try_build_id(struct hunt *hunt, const char *directory)
{
    struct bytes id = hunt->wanted.build_id;
    if (id.size < 2 || id.size > BUILD_ID_SIZE_MAX)
        return;
    char hex[2 * BUILD_ID_SIZE_MAX + 1];
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
    try_path(hunt, FORMATTED("%s/.build-id/%.2s/%s.debug", directory, hex, hex + 2));
    try_path(hunt, FORMATTED("%s/.build-id/%.2s/%s", directory, hex, hex + 2));
    /* The layout of debuginfod's cache. */
    try_path(hunt, FORMATTED("%s/%s/debuginfo", directory, hex));
    try_path(hunt, FORMATTED("%s/%s/executable", directory, hex));
}

static int directory_length(const char *path)
{
    return basename(path) - path;
}

static void try_debug_link(struct hunt *hunt)
{
    const char *name = debug_link(hunt).name, *path = hunt->wanted.path;
    if (!name)
        return;
    int length = directory_length(path);
    try_path(hunt, FORMATTED("%.*s%s", length, path, name));
    try_path(hunt, FORMATTED("%.*s.debug/%s", length, path, name));
    try_path(hunt, FORMATTED(SYSTEM_DEBUG_DIRECTORY "%.*s%s", length, path, name));
}

/* Libraries go by several names, so only what comes before the first dot has to agree. */
static bool is_likely_name(const struct hunt *hunt, const char *name)
{
    const char *wanted = basename(hunt->wanted.path), *linked = debug_link(hunt).name;
    return !strncmp(name, wanted, strcspn(wanted, ".")) || (linked && !strcmp(name, linked));
}

/* Tries every file at the top, those with a likely name below, and each .build-id folder. */
static void try_tree(struct hunt *hunt, const char *directory)
{
    char *roots[] = {(char *)directory, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; !is_complete(hunt) && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && !strcmp(entry->fts_name, ".build-id")) {
            char *parent = FORMATTED("%s/..", entry->fts_path);
            try_build_id(hunt, parent);
            free(parent);
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_level <= 1 || is_likely_name(hunt, entry->fts_name)) {
            consider(hunt, elf_file_open(entry->fts_path));
        }
    }
    fts_close(tree);
}

static void try_elsewhere(struct hunt *hunt)
{
    try_build_id(hunt, SYSTEM_DEBUG_DIRECTORY);
    try_debug_link(hunt);
    for (size_t i = 0; i < hunt->search->directory_count; i++) {
        try_build_id(hunt, hunt->search->directories[i]);
        try_tree(hunt, hunt->search->directories[i]);
    }
    if (!hunt->found.dwarf)
        try_path(hunt, download_debug_file(hunt->wanted.build_id));
    if (!hunt->found.image && hunt->wants_image)
        try_path(hunt, download_executable(hunt->wanted.build_id));
}

static struct elf_file *locate_shared_dwarf(const struct hunt *owner)
{
    const struct elf_file *dwarf = owner->found.dwarf;
    struct link link = read_link(dwarf, ".gnu_debugaltlink");
    if (!link.name || !link.proof.size)
        return NULL;
    struct binary_identity wanted = {.path = link.name, .build_id = link.proof};
    struct hunt hunt = {.wanted = wanted, .search = owner->search};

    char *real_path = realpath(dwarf->path, NULL);
    const char *base = link.name[0] == '/' || !real_path ? "" : real_path;
    try_path(&hunt, FORMATTED("%.*s%s", directory_length(base), base, link.name));
    free(real_path);
    try_elsewhere(&hunt);
    return hunt.found.dwarf;
}

struct binary_files locate_binary(const struct binary_identity *identity,
                                  const struct symbol_search *search)
{
    struct hunt hunt = {.wanted = *identity, .search = search, .wants_image = true};
    try_recorded_path(&hunt);
    if (identity->kept_path && !hunt.found.image)
        consider(&hunt, elf_file_open(identity->kept_path));
    if (hunt.found.image)
        hunt.wanted.build_id = hunt.found.image->build_id; /* in case none was recorded */
    try_elsewhere(&hunt);
    hunt.found.shared_dwarf = locate_shared_dwarf(&hunt);
    return hunt.found;
}

void binary_files_close(struct binary_files *files)
{
    elf_file_close(files->shared_dwarf);
    if (files->dwarf != files->symbols && files->dwarf != files->image)
        elf_file_close(files->dwarf);
    if (files->symbols != files->image)
        elf_file_close(files->symbols);
    elf_file_close(files->image);
}
