#include "decoder/symbols/locate.h"

#include "decoder/symbols/debuginfod.h"
#include "decoder/symbols/go_names.h"
#include "decoder/symbols/mini_debug_info.h"
#include "decoder/text/formatted.h"

#include <elf.h>
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#define BUILD_ID_SIZE_MAX 64

/* The contents of .gnu_debuglink or .gnu_debugaltlink. */
struct link {
    const char *name;   /* NULL if there is no link */
    struct bytes proof; /* padding and a CRC; or a build id */
};

struct locator {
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

static struct link debug_link(const struct locator *locator)
{
    return read_link(locator->found.image, ".gnu_debuglink");
}

static bool has_linked_checksum(const struct elf_file *file, struct link link)
{
    uint32_t expected;
    if (link.proof.size < sizeof expected)
        return false;
    memcpy(&expected, link.proof.data + link.proof.size - sizeof expected, sizeof expected);
    return crc32_z(0, file->contents.data, file->contents.size) == expected;
}

static bool is_same_build(const struct locator *locator, const struct elf_file *file)
{
    const struct binary_identity *wanted = &locator->wanted;
    if (wanted->build_id.size && file->build_id.size)
        return wanted->build_id.size == file->build_id.size &&
               !memcmp(wanted->build_id.data, file->build_id.data, file->build_id.size);
    if (locator->found.image)
        return has_linked_checksum(file, debug_link(locator));
    const struct timespec *modified = &file->status.st_mtim;
    return !wanted->build_id.size && wanted->file_size == (uint64_t)file->status.st_size &&
           wanted->file_modified == modified->tv_sec * UINT64_C(1000000) + modified->tv_nsec / 1000;
}

static bool is_complete(const struct locator *locator)
{
    return locator->found.dwarf && (locator->found.image || !locator->wants_image);
}

/* Keeps the file for each role that it is the first to fill, or else closes it. */
static void consider(struct locator *locator, struct elf_file *file)
{
    struct binary_files *found = &locator->found;
    if (file && is_same_build(locator, file)) {
        if (!found->image && locator->wants_image && elf_file_has_code(file))
            found->image = file;
        if (!found->symbols && locator->wants_image && elf_file_has_symbol_table(file))
            found->symbols = file;
        if (!found->dwarf && elf_file_has_dwarf(file))
            found->dwarf = file;
    }
    if (file != found->image && file != found->symbols && file != found->dwarf)
        elf_file_close(file);
}

/* Frees the path, which may be NULL. */
static void try_path(struct locator *locator, char *path)
{
    if (path && !is_complete(locator))
        consider(locator, elf_file_open(path));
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

static void try_recorded_path(struct locator *locator)
{
    const char *path = locator->wanted.path;
    struct elf_file *file = strcmp(path, VDSO_PATH) ? elf_file_open(path) : open_own_vdso();
    locator->found.path_error = file ? 0 : errno;
    consider(locator, file);
}

static void try_build_id(struct locator *locator, const char *directory)
{
    struct bytes id = locator->wanted.build_id;
    if (id.size < 2 || id.size > BUILD_ID_SIZE_MAX)
        return;
    char hex[2 * BUILD_ID_SIZE_MAX + 1];
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
    try_path(locator, FORMATTED("%s/.build-id/%.2s/%s.debug", directory, hex, hex + 2));
    try_path(locator, FORMATTED("%s/.build-id/%.2s/%s", directory, hex, hex + 2));
    /* The layouts of perf's cache and of debuginfod's. */
    try_path(locator, FORMATTED("%s/.build-id/%.2s/%s/debug", directory, hex, hex + 2));
    try_path(locator, FORMATTED("%s/.build-id/%.2s/%s/elf", directory, hex, hex + 2));
    try_path(locator, FORMATTED("%s/%s/debuginfo", directory, hex));
    try_path(locator, FORMATTED("%s/%s/executable", directory, hex));
}

static int directory_length(const char *path)
{
    return basename(path) - path;
}

/* Without a link, a debug file can still bear the binary's own name. */
static void try_debug_name(struct locator *locator, const char *root, const char *path)
{
    const char *linked = debug_link(locator).name;
    int length = directory_length(path);
    if (linked) {
        try_path(locator, FORMATTED("%s%.*s%s", root, length, path, linked));
        try_path(locator, FORMATTED("%s%.*s.debug/%s", root, length, path, linked));
    }
    try_path(locator, FORMATTED("%s%s.debug", root, path));
    if (*root)
        try_path(locator, FORMATTED("%s%s", root, path));
}

/* Where /lib is a link to /usr/lib, a package may have filed its debug files under either. */
static void try_debug_names(struct locator *locator, const char *root)
{
    const char *path = locator->wanted.path;
    char *real = is_complete(locator) ? NULL : realpath(path, NULL);
    try_debug_name(locator, root, path);
    if (real && strcmp(real, path) != 0)
        try_debug_name(locator, root, real);
    if (*root && real && !strncmp(real, "/usr/", strlen("/usr/")))
        try_debug_name(locator, root, real + strlen("/usr"));
    free(real);
}

/* Frees the path. */
static void try_debug_directory(struct locator *locator, char *directory)
{
    if (!is_complete(locator) && !access(directory, F_OK)) {
        try_build_id(locator, directory);
        try_debug_names(locator, directory);
    }
    free(directory);
}

static void try_listed_directories(struct locator *locator, const char *variable)
{
    for (const char *list = getenv(variable) ?: ""; *(list += strspn(list, ":"));
         list += strcspn(list, ":"))
        try_debug_directory(locator, FORMATTED("%.*s", (int)strcspn(list, ":"), list));
}

static void try_installed(struct locator *locator)
{
    static const char *const directories[] = {SYSTEM_DEBUG_DIRECTORY, "/usr/local/lib/debug",
                                              "/usr/share/debug", "/app/lib/debug"};
    try_debug_names(locator, "");
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        try_debug_directory(locator, FORMATTED("%s", directories[i]));
    try_listed_directories(locator, "NIX_DEBUG_INFO_DIRS");
    try_listed_directories(locator, "GDB_DEBUG_FILE_DIRECTORY"); /* Guix */
}

/* What perf has kept, and what debuginfod has downloaded for us or for gdb. */
static void try_caches(struct locator *locator)
{
    const char *home = getenv("HOME") ?: "", *caches = getenv("XDG_CACHE_HOME");
    try_debug_directory(locator, FORMATTED("%s/.debug", home));
    if (getenv("DEBUGINFOD_CACHE_PATH"))
        try_listed_directories(locator, "DEBUGINFOD_CACHE_PATH");
    else
        try_debug_directory(
            locator, FORMATTED("%s%s/debuginfod_client", caches ?: home, caches ? "" : "/.cache"));
}

/* Libraries go by several names, so only what comes before the first dot has to agree. */
static bool is_likely_name(const struct locator *locator, const char *name)
{
    const char *wanted = basename(locator->wanted.path), *linked = debug_link(locator).name;
    return !strncmp(name, wanted, strcspn(wanted, ".")) || (linked && !strcmp(name, linked));
}

/* Tries every file at the top, those with a likely name below, and each .build-id folder. */
static void try_tree(struct locator *locator, const char *directory)
{
    char *roots[] = {(char *)directory, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; !is_complete(locator) && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && !strcmp(entry->fts_name, ".build-id")) {
            char *parent = FORMATTED("%s/..", entry->fts_path);
            try_build_id(locator, parent);
            free(parent);
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_level <= 1 || is_likely_name(locator, entry->fts_name)) {
            consider(locator, elf_file_open(entry->fts_path));
        }
    }
    fts_close(tree);
}

static void try_elsewhere(struct locator *locator)
{
    try_installed(locator);
    for (size_t i = 0; i < locator->search->directory_count; i++) {
        try_build_id(locator, locator->search->directories[i]);
        try_tree(locator, locator->search->directories[i]);
    }
    try_caches(locator);
    if (locator->search->offline)
        return;
    if (!locator->found.dwarf)
        try_path(locator, download_debug_file(locator->wanted.build_id));
    if (!locator->found.image && locator->wants_image)
        try_path(locator, download_executable(locator->wanted.build_id));
}

static void locate_shared_dwarf(struct locator *owner)
{
    const struct elf_file *dwarf = owner->found.dwarf;
    struct link link = read_link(dwarf, ".gnu_debugaltlink");
    if (!link.name || !link.proof.size)
        return;
    struct binary_identity wanted = {.path = link.name, .build_id = link.proof};
    struct locator locator = {.wanted = wanted, .search = owner->search};

    char *real_path = realpath(dwarf->path, NULL);
    const char *base = link.name[0] == '/' || !real_path ? "" : real_path;
    try_path(&locator, FORMATTED("%.*s%s", directory_length(base), base, link.name));
    free(real_path);
    try_elsewhere(&locator);
    owner->found.shared_dwarf = locator.found.dwarf;
    owner->found.lacks_shared_dwarf = !locator.found.dwarf;
}

struct binary_files locate_binary(const struct binary_identity *identity,
                                  const struct symbol_search *search)
{
    struct locator locator = {.wanted = *identity, .search = search, .wants_image = true};
    struct binary_files *found = &locator.found;
    try_recorded_path(&locator);
    struct elf_file *kept =
        identity->kept_path && !is_complete(&locator) ? elf_file_open(identity->kept_path) : NULL;
    /* A copy of the process's memory is the last resort. */
    bool kept_memory = kept && kept->rebuilt;
    if (!kept_memory)
        consider(&locator, kept);
    if (found->image)
        locator.wanted.build_id = found->image->build_id; /* in case none was recorded */
    try_elsewhere(&locator);
    if (kept_memory) {
        found->from_memory = !found->image;
        consider(&locator, kept);
    }
    locate_shared_dwarf(&locator);
    if (found->image && !found->symbols)
        found->mini_symbols = mini_debug_info_open(found->image);
    return *found;
}

enum name_quality binary_files_quality(const struct binary_files *files)
{
    if (files->dwarf)
        return files->lacks_shared_dwarf ? NAMES_PARTIAL_DWARF : NAMES_DWARF;
    if (files->symbols)
        return NAMES_SYMBOL_TABLE;
    if (!files->image)
        return NAMES_NONE;
    return files->mini_symbols || go_names_exist(files->image) ? NAMES_BUILT_IN : NAMES_EXPORTED;
}

void binary_files_close(struct binary_files *files)
{
    elf_file_close(files->mini_symbols);
    elf_file_close(files->shared_dwarf);
    if (files->dwarf != files->symbols && files->dwarf != files->image)
        elf_file_close(files->dwarf);
    if (files->symbols != files->image)
        elf_file_close(files->symbols);
    elf_file_close(files->image);
}
