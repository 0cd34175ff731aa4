/*
 * Any blocks load as a profile whose figures add up, and every view can show it.
 *
 * The input is two bytes that pick the query and its metric, and then the pieces of pieces.h.
 */
#include "decoder/input/contents.h"
#include "decoder/load/loader.h"
#include "decoder/views/dump_records.h"
#include "decoder/views/heading.h"
#include "decoder/views/json.h"
#include "decoder/views/tree.h"
#include "decoder/views/verdict.h"
#include "tests/fuzz/pieces.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

static void dump_item(void *reader, __attribute__((unused)) const struct source_file *file,
                      const struct scan_item *item)
{
    contents_read(reader, item, &(struct packed_visitor){NULL, dump_record, dump_sample});
}

static void check_groups(struct profile *profile, enum group_kind kind)
{
    struct grouping grouping = {.kind = kind};
    group_list groups = groups_of(profile, &grouping);
    uint64_t samples = 0;
    for (size_t i = 0; i < groups.count; i++) {
        assert(groups.items[i].totals.total.samples <= profile->total.samples);
        samples += groups.items[i].totals.self.samples;
    }
    assert(samples == profile->total.samples);
    free(groups.items);

    struct table table = {0};
    flat_fill(&table, profile, &grouping, &(struct folding){.rows = 4});
    table_print(&table);
}

static void show(struct profile *profile, uint8_t choice)
{
    heading_print(profile);
    heading_print_remarks(profile);
    check_groups(profile, choice % GROUP_KIND_COUNT);
    json_print(json_of_profile(profile));

    enum call_direction direction = choice % 2 ? CALLS_TOP_DOWN : CALLS_BOTTOM_UP;
    struct call_tree tree = call_tree_build(profile, direction);
    assert(tree.nodes.items[0].total.value == profile->total.value);
    tree_print(profile, &tree, direction, "", &(struct folding){.min_share = 0.1, .depth = 40});
    call_tree_free(&tree);

    struct side sides[2] = {{.runs = {&profile, 1, 1}}, {.runs = {&profile, 1, 1}}};
    struct comparison comparison = comparison_of(sides, false);
    comparison.slowdown = verdict_common_slowdown(&comparison);
    assert(!verdict_mark_failures(&comparison, 0));
    free(comparison.functions.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(bytes_of(data, size));
    uint8_t choice = cursor_fixed(&input, 1), metric = cursor_fixed(&input, 1);
    struct bytes file = blocks_of_pieces(input);

    struct query query = {.metric = metric % METRIC_COUNT,
                          .until = choice & 0x80 ? 5000 : 0,
                          .bucket_limit = choice & 0x40 ? 4 : 0,
                          .since = choice & 0x20 ? 2000 : 0,
                          .merges_threads = choice & 0x02,
                          .detail = choice % 3};
    if (choice & 0x10)
        query_option(&query, choice & 0x08 ? QUERY_LABEL : QUERY_THREAD, "k=v*");
    setenv("COLUMNS", choice & 0x04 ? "20" : "80", 1);
    struct loader *loader = loader_new(&query, NULL);
    source_read_memory(loader_source(loader), file);
    struct profile *profile = loader_finish(loader, NULL);
    show(profile, choice);
    profile_free(profile);
    query_free(&query);

    struct source dump = {.context = packed_reader_new(), .visit = dump_item};
    source_read_memory(&dump, file);
    packed_reader_free(dump.context);
    return 0;
}
