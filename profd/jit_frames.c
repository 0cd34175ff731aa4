#include "profd/jit_frames.h"

#include "common/search.h"
#include "profd/clock.h"

#include <stdlib.h>
#include <sys/param.h>

#define UNNAMED_MAX   65536
#define SHORTEST_LINE 4 /* bytes; none is shorter than "0 1 x" */

_Static_assert(FRAME_ID_MAX - (PERF_MAP_SIZE_MAX - 1) / SHORTEST_LINE > CLIENT_ID_MAX,
               "no id is shared");

typedef ARRAY(struct perf_map_lookup) lookup_list;

void jit_frames_set_map(struct jit_frames *jit, struct perf_map_index *map)
{
    if (jit->map)
        perf_map_index_close(map);
    else
        jit->map = map;
}

/* A profd that restarts gives a line the same id again. */
static uint32_t id_of(const struct perf_map_line *line)
{
    return FRAME_ID_MAX - line->position / SHORTEST_LINE;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct perf_map_lookup *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static int compare_lines(const void *left, const void *right)
{
    const struct perf_map_lookup *a = left, *b = right;
    return ((uintptr_t)a->line > (uintptr_t)b->line) - ((uintptr_t)a->line < (uintptr_t)b->line);
}

static uint64_t address_at(const struct intern_table *addresses, uint32_t number)
{
    return *(const uint64_t *)intern_key(addresses, number).data;
}

static bool add_code(const struct jit_frames *jit, struct pack *pack,
                     const struct perf_map_line *line, uint32_t id)
{
    static uint8_t buffer[3 * PERF_MAP_TEXT_MAX];
    struct writer writer = writer_over(buffer, sizeof buffer);
    struct code_record code;
    if (pack_full(pack) || !perf_map_index_code(jit->map, line, &code))
        return false;
    code.id = id;
    record_put_code(&writer, &code);
    pack_add_record(pack, writer_bytes(&writer));
    return true;
}

/*
 * Adds a record for each line that names one of the addresses. Gives their lookups, sorted by
 * address, in which `line` is set only if its record was added.
 */
static lookup_list add_names(const struct jit_frames *jit, struct pack *pack,
                             const struct intern_table *addresses, bool is_late)
{
    lookup_list lookups = {0};
    size_t count = intern_count(addresses);
    struct perf_map_lookup *items = ARRAY_EXTEND(&lookups, count);
    for (size_t i = 0; i < count; i++)
        items[i].address = address_at(addresses, i);
    qsort(items, count, sizeof *items, compare_addresses);
    if (!jit->map)
        return lookups;
    perf_map_index_find(jit->map, is_late ? jit->searched : 0, items, count);

    /* In the map's order, since a reader too lets the later of two ranges win. */
    qsort(items, count, sizeof *items, compare_lines);
    const struct perf_map_line *last = NULL;
    bool was_added = false;
    for (size_t i = 0; i < count; i++) {
        if (items[i].line != last) {
            last = items[i].line;
            was_added = add_code(jit, pack, last, is_late ? 0 : id_of(last));
        }
        if (!was_added)
            items[i].line = NULL;
    }
    qsort(items, count, sizeof *items, compare_addresses);
    return lookups;
}

static const struct perf_map_line *line_of(const lookup_list *lookups, uint64_t address)
{
    const struct perf_map_lookup *items = lookups->items;
    return items[PARTITION_POINT(i, lookups->count, items[i].address < address)].line;
}

static void remember_unnamed(struct jit_frames *jit, uint64_t address, uint64_t time)
{
    size_t count = jit->unnamed_since.count;
    if (count < UNNAMED_MAX && intern(&jit->unnamed, &address, sizeof address) == count)
        ARRAY_PUSH(&jit->unnamed_since, time);
}

void jit_frames_name(struct jit_frames *jit, struct pack *pack)
{
    struct stack_node *nodes = pack->stacks.nodes;
    struct intern_table bare = {0};
    for (size_t i = 1; i < pack->stacks.count; i++) {
        if (!(nodes[i].frame & FRAME_HAS_ID))
            intern(&bare, &nodes[i].frame, sizeof nodes[i].frame);
    }
    if (!intern_count(&bare))
        return;
    if (jit->map)
        perf_map_index_update(jit->map);
    lookup_list lookups = add_names(jit, pack, &bare, false);
    for (size_t i = 1; i < pack->stacks.count; i++) {
        uint64_t frame = nodes[i].frame;
        if (frame & FRAME_HAS_ID)
            continue;
        const struct perf_map_line *line = line_of(&lookups, frame);
        if (line)
            nodes[i].frame = frame_make(id_of(line), frame - line->address);
        else
            remember_unnamed(jit, frame, pack->first_time);
    }
    /* Some may have been found, and left bare only for want of room. */
    if (pack_full(pack))
        jit->searched = 0;
    free(lookups.items);
    intern_free(&bare);
}

uint64_t jit_frames_name_late(struct jit_frames *jit, struct pack *pack)
{
    if (!jit->map || !jit->unnamed_since.count || jit->searched == jit->map->end)
        return NO_DEADLINE;
    lookup_list lookups = add_names(jit, pack, &jit->unnamed, true);
    struct jit_frames rest = {.map = jit->map};
    rest.searched = pack_full(pack) ? jit->searched : jit->map->end;
    uint64_t since = NO_DEADLINE;
    for (size_t i = 0; i < jit->unnamed_since.count; i++) {
        uint64_t address = address_at(&jit->unnamed, i), time = jit->unnamed_since.items[i];
        if (line_of(&lookups, address))
            since = MIN(since, time);
        else
            remember_unnamed(&rest, address, time);
    }
    free(lookups.items);
    jit->map = NULL;
    jit_frames_free(jit);
    *jit = rest;
    return since;
}

void jit_frames_free(struct jit_frames *jit)
{
    perf_map_index_close(jit->map);
    intern_free(&jit->unnamed);
    free(jit->unnamed_since.items);
}
