/*
 * A perf map that grows while its code is sampled. The input is the map. A line that starts with @
 * is no entry, and samples the address that follows; one that starts with ! cuts the map there.
 */
#include "profd/jit_frames.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SAMPLES_MAX 64

/* The plain way: the last whole line that covers it. */
static struct perf_map_entry expected_entry(struct bytes map, uint64_t address)
{
    struct perf_map_entry entry, last = {0};
    for (struct cursor text = cursor_over(map); perf_map_next(&text, &entry);) {
        if (address >= entry.address && address - entry.address < entry.size &&
            address - entry.address < UINT32_MAX)
            last = entry;
    }
    return last;
}

/* `map` is what the file holds, or has no data if that is not known to have only grown. */
static void sample(struct jit_frames *jit, uint64_t address, struct bytes map)
{
    struct pack pack = {0}, late = {0};
    pack_add_sample(&pack, 0, &(struct sample){.depth = 1, .frames = &address});
    jit_frames_name(jit, &pack);
    uint64_t frame = pack.stacks.nodes[1].frame;
    struct cursor records = cursor_over(pack_records(&pack));
    struct record record;
    struct code_record code = {0};
    if (record_next(&records, &record)) {
        assert(record_get_code(&record, &code) && !records.left);
        assert(code.id == frame_id(frame) && code.address + frame_offset(frame) == address);
    } else {
        assert(frame == address);
    }
    if (map.data && map.size < PERF_MAP_TEXT_MAX) {
        struct perf_map_entry expected = expected_entry(map, address);
        assert(code.address == expected.address && code.size == expected.size);
    }
    assert((jit_frames_name_late(jit, &late) == UINT64_MAX) == !late.weight);
    pack_free(&pack);
    pack_free(&late);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t lines_in_all = 0, samples = 0;
    int file = memfd_create("map", 0);
    struct jit_frames jit = {0};
    jit_frames_set_map(&jit, perf_map_index_open(file, &lines_in_all));
    const uint8_t *start = data, *end;
    for (const uint8_t *line = data; samples < SAMPLES_MAX && line < data + size &&
                                     (end = memchr(line, '\n', data + size - line));
         line = end + 1) {
        if (*line == '!') {
            start = end + 1;
        } else if (*line == '@') {
            size_t written = line - start;
            assert(!ftruncate(file, 0) && pwrite(file, start, written, 0) == (ssize_t)written);
            char number[20] = "";
            memcpy(number, line + 1, end - line < 18 ? end - line : 17);
            sample(&jit, strtoull(number, NULL, 16) & ~FRAME_HAS_ID,
                   bytes_of(start == data ? start : NULL, written));
            samples++;
        }
    }
    jit_frames_free(&jit);
    assert(!lines_in_all);
    return 0;
}
