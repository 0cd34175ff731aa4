#include "decoder/input/source.h"

#include "decoder/input/foreign.h"
#include "decoder/input/segments.h"
#include "decoder/query/query.h"
#include "decoder/text/progress.h"
#include "decoder/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE (128u << 10)

struct reading {
    struct source_file file;
    int descriptor;
    bool may_grow; /* an unfinished last block is then left unread */
    bool is_merged;
    uint64_t offset; /* of the first byte that no item has covered */
    uint8_t start[64];
    size_t start_size;
};

static void visit_window(struct source *source, struct reading *reading, struct scanner *scanner,
                         struct cursor *window, bool is_last)
{
    struct scan_item item;
    while (scanner_next(scanner, window, is_last, &item)) {
        source->blocks += item.kind == SCAN_BLOCK || item.kind == SCAN_NEWER;
        source->bytes += item.size;
        reading->offset = item.offset + item.size;
        source->visit(source->context, &reading->file, &item);
    }
}

/*
 * profd locks the file that it appends to. The size is checked after the lock, in case profd has
 * just finished a block and unlocked.
 */
static bool is_being_written(int descriptor)
{
    struct flock lock = {.l_type = F_RDLCK};
    struct stat status;
    if (!fcntl(descriptor, F_OFD_GETLK, &lock) && lock.l_type == F_WRLCK)
        return true;
    return !fstat(descriptor, &status) && S_ISREG(status.st_mode) &&
           status.st_size > lseek(descriptor, 0, SEEK_CUR);
}

/* False, with errno set, if a read fails. What came before it has been visited. */
static bool scan(struct source *source, struct reading *reading)
{
    uint8_t *buffer = allocated(malloc(SCANNER_WINDOW_MIN + READ_SIZE));
    struct scanner scanner = {.offset = reading->offset};
    struct cursor window = {.at = buffer};
    ssize_t got;
    do {
        if (window.at != buffer)
            window.at = memmove(buffer, window.at, window.left);
        got = TEMP_FAILURE_RETRY(read(reading->descriptor, buffer + window.left, READ_SIZE));
        if (got < 0)
            break;
        window.left += got;
        if (!scanner.offset) {
            reading->start_size =
                window.left < sizeof reading->start ? window.left : sizeof reading->start;
            memcpy(reading->start, buffer, reading->start_size);
        }
        bool is_last = !got && !reading->may_grow && !is_being_written(reading->descriptor);
        visit_window(source, reading, &scanner, &window, is_last);
        if (source->percent)
            progress_show("Reading %s: %u%%", reading->file.store, source->percent);
        else
            progress_show("Reading %s: %.0f MiB", reading->file.name, source->bytes / 1048576.0);
    } while (got);
    free(buffer);
    if (!source->percent)
        progress_clear();
    return got == 0;
}

static bool scan_path(struct source *source, struct reading *reading)
{
    reading->descriptor = open(reading->file.name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (reading->descriptor < 0)
        return false;
    reading->is_merged = reading->file.store && segment_is_merged(reading->descriptor);
    if (reading->is_merged) {
        reading->file.read_to = reading->offset;
        reading->offset = 0;
    }
    bool ok = !reading->offset || lseek(reading->descriptor, reading->offset, SEEK_SET) >= 0;
    ok = ok && scan(source, reading);
    int error = errno;
    close(reading->descriptor);
    errno = error;
    return ok;
}

static bool in_window(const struct source *source, const struct segment *segment)
{
    return segment_overlaps(segment, source->since, source->until ? source->until : UINT64_MAX);
}

static bool complain(const char *path)
{
    if (errno == ENOENT)
        text_warn("%s does not exist: 'prof record -- PROGRAM' writes a profile", path);
    else
        text_warn("cannot read %s: %s", path, strerror(errno));
    return false;
}

bool source_read_segment(struct source *source, const char *store, const char *name)
{
    char *path = path_join(store, name);
    struct reading reading = {.file = {.name = path, .store = store}};
    bool ok = scan_path(source, &reading);
    free(path); /* which keeps errno */
    return ok;
}

static bool read_store(struct source *source, const char *store)
{
    segment_list list = {0};
    if (!segments_list(store, &list))
        return complain(store);
    if (!list.count && !segments_is_store(store)) {
        text_warn("%s is a folder, but not a store that profd has written to", store);
        return false;
    }

    size_t failures = 0, wanted = 0, visited = 0;
    for (size_t i = 0; i < list.count; i++)
        wanted += in_window(source, &list.items[i].segment);
    for (size_t i = 0; i < list.count; i++) {
        if (!in_window(source, &list.items[i].segment))
            continue;
        source->percent = 100 * visited++ / wanted;
        /* A segment that is gone was trimmed after it was listed. */
        if (!source_read_segment(source, store, list.items[i].name) && errno != ENOENT) {
            text_warn("cannot read %s in %s: %s", list.items[i].name, store, strerror(errno));
            failures++;
        }
    }
    source->percent = 0;
    progress_clear();
    source->unreadable_files += failures;
    free(list.items);
    return !failures || failures < list.count;
}

/* The copies of pipes, which last until the program ends. */
struct copy {
    const char *path;
    int descriptor;
};
static ARRAY(struct copy) copies;

/* Rewound to its start; or -1 if there is none. */
static int copy_of(const char *path)
{
    for (size_t i = 0; i < copies.count; i++) {
        if (!strcmp(copies.items[i].path, path) && !lseek(copies.items[i].descriptor, 0, SEEK_SET))
            return copies.items[i].descriptor;
    }
    return -1;
}

static bool copy_pipe(const char *path)
{
    bool is_stdin = !strcmp(path, "-");
    FILE *from = is_stdin ? stdin : fopen(path, "re"), *to = from ? tmpfile() : NULL;
    char buffer[BUFSIZ];
    for (size_t size; to && !ferror(to) && (size = fread(buffer, 1, sizeof buffer, from));)
        fwrite(buffer, 1, size, to);
    bool ok = to && !ferror(from) && !ferror(to) && !fflush(to);
    if (ok)
        ARRAY_PUSH(&copies, ((struct copy){path, dup(fileno(to))}));
    else
        text_warn("cannot copy %s to a temporary file: %s", path, strerror(errno));
    if (to)
        fclose(to);
    if (from && !is_stdin)
        fclose(from);
    return ok;
}

bool source_allow_rereading(int count, char *const *paths)
{
    for (int i = 0; i < count; i++) {
        struct stat status;
        bool is_pipe = strcmp(paths[i], "-") != 0
                           ? !stat(paths[i], &status) && S_ISFIFO(status.st_mode)
                           : !isatty(STDIN_FILENO);
        if (is_pipe && copy_of(paths[i]) < 0 && !copy_pipe(paths[i]))
            return false;
    }
    return true;
}

static bool read_file(struct source *source, const char *path)
{
    bool piped = !strcmp(path, "-");
    if (piped && isatty(STDIN_FILENO)) {
        text_warn("standard input is a terminal: pipe a profile in, or name a file");
        return false;
    }
    char *store = segments_store_of(path);
    int copy = copy_of(path);
    struct reading reading = {{.name = piped ? "standard input" : path, .store = store},
                              .descriptor = copy < 0 ? STDIN_FILENO : copy};
    uint64_t blocks_before = source->blocks;
    bool ok = piped || copy >= 0 ? scan(source, &reading) : scan_path(source, &reading);
    bool has_blocks = source->blocks > blocks_before;
    if (!ok) {
        complain(reading.file.name);
        source->unreadable_files++;
    } else if (!has_blocks) {
        text_warn("%s %s", reading.file.name,
                  foreign_describe(bytes_of(reading.start, reading.start_size)));
    }
    free(store);
    return has_blocks;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool source_read(struct source *source, const char *path)
{
    return is_directory(path) ? read_store(source, path) : read_file(source, path);
}

bool source_read_all(struct source *source, int count, char *const *paths)
{
    bool ok = count || source_read(source, DEFAULT_INPUT);
    for (int i = 0; i < count; i++)
        ok &= source_read(source, paths[i]);
    return ok;
}

void source_read_memory(struct source *source, struct bytes bytes)
{
    struct reading reading = {.file = {.name = "memory"}};
    struct scanner scanner = {0};
    struct cursor window = cursor_over(bytes);
    visit_window(source, &reading, &scanner, &window, true);
}

static bool read_on(struct source *source, struct source_file file, bool may_grow, uint64_t *offset)
{
    struct reading reading = {file, .may_grow = may_grow, .offset = *offset};
    bool failed = !scan_path(source, &reading) && errno != ENOENT && !may_grow;
    if (reading.is_merged)
        reading.offset = SEGMENT_END;
    bool moved = reading.offset > *offset;
    source->unreadable_files += failed;
    *offset = reading.offset;
    return moved || failed;
}

bool source_read_more(struct source *source, const char *path, struct follower_position *position)
{
    if (!is_directory(path))
        return read_on(source, (struct source_file){.name = path}, true, &position->offset);

    segment_list list = {0};
    segments_list(path, &list);
    struct segment last = {0};
    bool resumes = segment_parse(position->segment, &last);
    bool moved = false;
    for (size_t i = 0; i < list.count && !moved; i++) {
        const struct listed_segment *next = &list.items[i];
        bool is_current = !strcmp(next->name, position->segment);
        /*
         * A store that was made anew numbers its segments from the start again, but its times are
         * later.
         */
        bool is_done = next->segment.number <= last.number && next->segment.from <= last.until;
        if ((is_current ? position->offset == SEGMENT_END : resumes && is_done) ||
            !in_window(source, &next->segment))
            continue;
        if (!is_current) {
            *position = (struct follower_position){0};
            memcpy(position->segment, next->name, sizeof next->name);
        }
        char *name = path_join(path, next->name);
        struct source_file file = {.name = name, .store = path};
        moved = read_on(source, file, i + 1 == list.count, &position->offset);
        free(name);
    }
    free(list.items);
    return moved;
}
