#include "decoder/annotate/sources.h"

#include "decoder/symbols/regular_file.h"
#include "decoder/text/formatted.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE_SIZE_MAX (256 << 20)

/* Gives an errno, or 0. */
static int read_source(struct found_source *source, int descriptor, time_t built)
{
    struct stat status;
    if (fstat(descriptor, &status))
        return errno;
    if (status.st_size > SOURCE_SIZE_MAX)
        return EFBIG;
    uint8_t *contents = allocated(malloc(status.st_size + 1));
    ssize_t size = read(descriptor, contents, status.st_size);
    int error = size < 0 ? errno : 0;
    if (!error) {
        source->text = source_text_decode(bytes_of(contents, size));
        source->is_newer = status.st_mtime > built;
    }
    free(contents);
    return error;
}

/* Takes over the path, which may be NULL. The first path to fail is the one that is reported. */
static void try_path(struct found_source *source, char *path, time_t built)
{
    if (!path || (source->path && !source->error)) {
        free(path);
        return;
    }
    int descriptor = open_regular_file(path);
    int error = descriptor < 0 ? errno : read_source(source, descriptor, built);
    if (descriptor >= 0)
        close(descriptor);
    if (error && source->path) {
        free(path);
        return;
    }
    free(source->path);
    source->path = path;
    source->error = error;
}

static bool is_separator(char character)
{
    return character == '/' || character == '\\';
}

/* Also turns backslashes in `rest` into slashes, since assemblies are often built on Windows. */
static char *joined(const char *directory, const char *rest)
{
    size_t length = strlen(directory);
    while (length && directory[length - 1] == '/')
        length--;
    char *path =
        FORMATTED("%.*s%s%s", (int)length, directory, *directory && *rest ? "/" : "", rest);
    for (char *backslash = path + length; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    return path;
}

/* NULL unless the path begins with OLD, in whole components. */
static char *remapped(const char *path, const char *remapping)
{
    const char *equals = strchr(remapping, '=');
    size_t length = equals - remapping;
    while (length && is_separator(remapping[length - 1]))
        length--;
    if (strncmp(path, remapping, length) != 0 ||
        (length && path[length] && !is_separator(path[length])))
        return NULL;
    return joined(equals + 1, path + length + strspn(path + length, "/\\"));
}

/* Tries ever shorter suffixes of the recorded path under the directory. */
static void try_directory(struct found_source *source, const char *directory, time_t built)
{
    for (const char *end = source->recorded_path; *end; end += strcspn(end, "/\\")) {
        end += strspn(end, "/\\");
        try_path(source, joined(directory, end), built);
    }
}

static void find(struct found_source *source, const struct sources *sources)
{
    const struct source_search *search = sources->search;
    const char *recorded = source->recorded_path;
    for (size_t i = 0; i < search->remappings.count; i++)
        try_path(source, remapped(recorded, search->remappings.items[i]), sources->built);
    if (!source->path && search->directories.count) {
        source->path = FORMATTED("%s", recorded);
        source->error = ENOENT;
    }
    for (size_t i = 0; i < search->directories.count; i++)
        try_directory(source, search->directories.items[i], sources->built);
    try_path(source, FORMATTED("%s", recorded), sources->built);
    if (source->error && sources->binary) {
        try_path(source, binary_download_source(sources->binary, recorded), sources->built);
        source->is_newer = false;
    }
}

const struct found_source *sources_get(struct sources *sources, const char *recorded_path)
{
    recorded_path = string_pool_original(sources->strings, recorded_path);
    for (size_t i = 0; i < sources->files.count; i++) {
        if (!strcmp(sources->files.items[i]->recorded_path, recorded_path))
            return sources->files.items[i];
    }
    struct found_source *source = allocated(calloc(1, sizeof *source));
    source->recorded_path = FORMATTED("%s", recorded_path);
    find(source, sources);
    ARRAY_PUSH(&sources->files, source);
    return source;
}

char *source_problem(const struct found_source *source)
{
    if (source->error)
        return FORMATTED("cannot read %s: %s. If it is elsewhere, pass --source-dir DIR or "
                         "--source-map OLD=NEW.",
                         source->path,
                         source->error == ENOEXEC ? "it is empty or not a regular file"
                                                  : strerror(source->error));
    if (source->is_newer)
        return FORMATTED(
            "%s is newer than the code that was profiled, so its lines may have moved.",
            source->path);
    return NULL;
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        struct found_source *source = sources->files.items[i];
        source_text_free(&source->text);
        free(source->recorded_path);
        free(source->path);
        free(source);
    }
    free(sources->files.items);
}
