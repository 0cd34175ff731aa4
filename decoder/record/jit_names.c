#include "decoder/record/jit_names.h"

#include "common/search.h"
#include "decoder/model/remarks.h"
#include "decoder/naming/runtime_advice.h"
#include "format/block.h"
#include "format/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_MAP     "does not exist"
#define NOT_LISTED "lists none of it"
#define NOTES_MAX  3
/* In microseconds. A file's times come from the kernel's tick, and so lag the clock. */
#define FILE_TIME_LAG 20000

/* A bare address, and the last line of the map that covers it: a JIT reuses its memory. */
struct lookup {
    uint64_t address;
    size_t line; /* counted from 1; 0 if there is none */
    struct perf_map_entry entry;
};

/* Where a process's map is, and since when the process can have written it. */
struct map_place {
    int folder;
    char name[32];
    uint64_t born_at;
};

/* An exec or a reused pid gives one name to several maps. The file is that of its last writer. */
static bool was_written_by(const struct surveyed_stream *stream, const struct survey *survey,
                           const struct stat *map, uint64_t born_at)
{
    uint64_t written = map->st_mtim.tv_sec * UINT64_C(1000000) + map->st_mtim.tv_nsec / 1000;
    for (size_t i = 0; i < survey->streams.count; i++) {
        const struct profile_process *other = &survey->streams.items[i].recorded->process;
        /* One program can have a stream from each sampler. */
        if (other->pid == stream->recorded->process.pid &&
            survey->streams.items[i].recorded->is_outside == stream->recorded->is_outside &&
            other->start_time > stream->recorded->process.start_time &&
            other->start_time <= written)
            return false;
    }
    return born_at <= written + FILE_TIME_LAG;
}

/* Anyone can put a file in /tmp. Gives why this one cannot be trusted, or NULL. */
static const char *find_fault(int map, const struct surveyed_stream *stream,
                              const struct survey *survey, uint64_t born_at, struct stat *status)
{
    if (map < 0 && errno == ENOENT)
        return NO_MAP;
    if (map < 0 || fstat(map, status))
        return errno == ELOOP ? "is a symbolic link" : "cannot be read";
    if (!S_ISREG(status->st_mode))
        return "is not a regular file";
    if (status->st_uid != stream->recorded->process.uid)
        return "belongs to another user";
    if (!was_written_by(stream, survey, status, born_at))
        return "was written by another program with that pid";
    return status->st_size > PERF_MAP_SIZE_MAX ? "is over the limit of 1 GiB" : NULL;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct lookup *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static int compare_lines(const void *left, const void *right)
{
    const struct lookup *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

static void match(struct lookup *lookups, size_t count, struct cursor map)
{
    qsort(lookups, count, sizeof *lookups, compare_addresses);
    struct perf_map_entry entry;
    for (size_t line = 1; perf_map_next(&map, &entry); line++) {
        size_t low = PARTITION_POINT(i, count, lookups[i].address < entry.address);
        for (; low < count && lookups[low].address - entry.address < entry.size; low++)
            lookups[low] = (struct lookup){lookups[low].address, line, entry};
    }
    qsort(lookups, count, sizeof *lookups, compare_lines);
}

static bool put_code(struct writer *records, const struct perf_map_entry *entry)
{
    uint8_t name[PERF_MAP_TEXT_MAX];
    struct code_record code = perf_map_code(entry, name);
    return record_put_code(records, &code);
}

/* They go in the map's order, since a reader too lets the later of two ranges win. */
static bool append_names(const struct output *output, const struct surveyed_stream *stream,
                         struct bytes map)
{
    size_t count = intern_count(&stream->bare_addresses);
    struct lookup *lookups = allocated(calloc(count, sizeof *lookups));
    for (size_t i = 0; i < count; i++)
        lookups[i].address = *(const uint64_t *)intern_key(&stream->bare_addresses, i).data;
    match(lookups, count, cursor_over(map));

    uint8_t payload[BLOCK_MESSAGE_MAX];
    struct writer records = writer_over(payload, sizeof payload);
    for (size_t i = 0, last_line = 0; i < count; last_line = lookups[i++].line) {
        while (lookups[i].line != last_line && !put_code(&records, &lookups[i].entry)) {
            output_append(output, stream->recorded->id, writer_bytes(&records));
            records.size = 0;
        }
    }
    if (records.size)
        output_append(output, stream->recorded->id, writer_bytes(&records));
    free(lookups);
    return records.size > 0;
}

/* Gives why it added no name, or NULL. The map is read, not mapped: its writer may yet cut it. */
static const char *add_from_map(const struct output *output, const struct survey *survey,
                                const struct surveyed_stream *stream, const struct map_place *place)
{
    struct stat status;
    int map = openat(place->folder, place->name,
                     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const char *fault = find_fault(map, stream, survey, place->born_at, &status);
    if (!fault) {
        uint8_t *text = allocated(malloc(status.st_size + 1));
        ssize_t size = read(map, text, status.st_size);
        if (size < 0 || !append_names(output, stream, bytes_of(text, size)))
            fault = NOT_LISTED;
        free(text);
    }
    if (map >= 0)
        close(map);
    return fault;
}

static struct map_place place_of(const struct stream *stream, const struct outside *outside)
{
    const struct outside_perf_map *known = outside ? outside_perf_map(outside, stream->id) : NULL;
    struct map_place place = {known ? known->folder : AT_FDCWD,
                              .born_at = known ? known->born_at : stream->process.start_time};
    snprintf(place.name, sizeof place.name, "%sperf-%u.map", known ? "" : "/tmp/",
             known ? (uint32_t)known->pid : stream->process.pid);
    return place;
}

void jit_names_add(const struct output *output, const struct survey *survey,
                   const struct outside *outside)
{
    unsigned notes = 0;
    for (size_t i = 0; i < survey->streams.count; i++) {
        const struct surveyed_stream *stream = &survey->streams.items[i];
        const struct profile_process *process = &stream->recorded->process;
        if (!process->pid || !intern_count(&stream->bare_addresses))
            continue;
        struct map_place place = place_of(stream->recorded, outside);
        const char *fault = add_from_map(output, survey, stream, &place);
        bool matters = stream->bare_leaves >= 10 && stream->bare_leaves >= survey->samples / 20;
        const char *advice = fault && (!strcmp(fault, NO_MAP) || !strcmp(fault, NOT_LISTED))
                                 ? runtime_advice(&survey->reader.streams, stream->recorded)
                                       ?: ADVICE_FOR_ANY_RUNTIME
                                 : "";
        if (fault && matters && !*process->runtime && notes++ < NOTES_MAX)
            output_note(output, "%s (pid %u) " NOTE_ON_GENERATED_CODE ": /tmp/%s %s%s%s",
                        process->name, process->pid, basename(place.name), fault,
                        *advice ? ". " : "", advice);
    }
}
