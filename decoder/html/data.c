#include "decoder/html/data.h"

#include "decoder/html/about.h"

#include <math.h>
#include <stdlib.h>

/* Stacks and functions shrink more slowly than the rows, so thin by a little more than it takes. */
#define THINNING_MARGIN 0.9

/* The stacks that have rows and the functions in those, in the order in which they are written. */
struct numbering {
    ARRAY(uint32_t) stacks;
    uint32_t *of_stack;
    ARRAY(uint32_t) functions;
    uint32_t *of_function; /* plus one */
};

/* Output that is counted, and written only if there is a file. */
struct output {
    FILE *file;
    size_t size;
};

static void put_character(struct output *out, char character)
{
    out->size++;
    if (out->file)
        fputc_unlocked(character, out->file);
}

static void put_text(struct output *out, const char *text)
{
    while (*text)
        put_character(out, *text++);
}

/* As PackedNumbers in page/data.js reads it. */
static void put_number(struct output *out, uint64_t number)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; number >= 32; number /= 32)
        put_character(out, digits[32 + number % 32]);
    put_character(out, digits[number]);
}

/* In JSON a '<' can only be inside a string, where the escape means the same. */
static int put_without_tags(const char *json, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            put_text(out, "\\u003c");
        else
            put_character(out, json[i]);
    }
    return 0;
}

/* It frees `json`. */
static void put_json(struct output *out, json_t *json)
{
    json_dump_callback(allocated(json), put_without_tags, out, JSON_COMPACT);
    json_decref(json);
}

static int by_key(const void *left, const void *right, void *table)
{
    struct bytes a = intern_key(table, *(const uint32_t *)left);
    struct bytes b = intern_key(table, *(const uint32_t *)right);
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Only what has samples gets a number, so what the filters left out stays out of the page. */
static struct numbering number_stacks(struct page_contents *contents)
{
    uint32_t count = intern_count(&contents->stacks);
    struct numbering numbering = {
        .of_stack = allocated(calloc(count + 1, sizeof(uint32_t))),
        .of_function = allocated(calloc(contents->profile->functions.count + 1, sizeof(uint32_t))),
    };
    for (size_t i = 0; i < contents->rows.count; i++) {
        numbering.of_stack[contents->rows.items[i].stack] = true;
        numbering.of_stack[contents->rows.items[i].managed_stack] = true;
    }
    for (uint32_t stack = 0; stack < count; stack++) {
        if (!numbering.of_stack[stack])
            continue;
        ARRAY_PUSH(&numbering.stacks, stack);
        struct bytes key = intern_key(&contents->stacks, stack);
        const uint32_t *functions = (const void *)key.data;
        for (size_t i = 0; i < key.size / sizeof *functions; i++) {
            if (!numbering.of_function[functions[i]]) {
                ARRAY_PUSH(&numbering.functions, functions[i]);
                numbering.of_function[functions[i]] = numbering.functions.count;
            }
        }
    }
    if (numbering.stacks.count)
        qsort_r(numbering.stacks.items, numbering.stacks.count, sizeof(uint32_t), by_key,
                &contents->stacks);
    for (uint32_t i = 0; i < numbering.stacks.count; i++)
        numbering.of_stack[numbering.stacks.items[i]] = i;
    return numbering;
}

/* Sorted, a stack shares most frames with the one before it. Gives the number of those left. */
static size_t put_stacks(struct output *out, const struct intern_table *stacks,
                         const struct numbering *numbering)
{
    const uint32_t *previous = NULL;
    size_t previous_depth = 0, nodes = 0;
    for (size_t stack = 0; stack < numbering->stacks.count; stack++) {
        struct bytes key = intern_key(stacks, numbering->stacks.items[stack]);
        const uint32_t *functions = (const void *)key.data;
        size_t depth = key.size / sizeof *functions;
        size_t shared = 0;
        while (shared < depth && shared < previous_depth && functions[shared] == previous[shared])
            shared++;
        put_number(out, shared);
        put_number(out, depth - shared);
        for (size_t i = shared; i < depth; i++)
            put_number(out, numbering->of_function[functions[i]] - 1);
        nodes += depth - shared;
        previous = functions;
        previous_depth = depth;
    }
    return nodes;
}

static void put_row(struct output *out, const struct page_row *row,
                    const struct numbering *numbering)
{
    const struct weight *weight = &row->weight;
    double grain = weight->value ? fmin(weight->squares / (double)weight->value, 1e18) : 0;
    uint64_t fields[] = {numbering->of_stack[row->stack],
                         row->thread,
                         row->bucket,
                         row->off_cpu,
                         weight->samples,
                         weight->value,
                         (uint64_t)llround(grain),
                         numbering->of_stack[row->managed_stack]};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put_number(out, fields[i]);
}

/* The lists can be very long, so they are streamed and never held as one tree of Jansson's. */
static void put_profile(struct output *out, struct page_contents *contents,
                        const struct palette *palette)
{
    struct numbering numbering = number_stacks(contents);
    put_text(out, "{\"about\":");
    put_json(out, html_about(contents, palette));
    put_text(out, ",\n\"functions\":[");
    for (size_t i = 0; i < numbering.functions.count; i++) {
        uint32_t function = numbering.functions.items[i];
        put_text(out, i ? "," : "");
        put_json(out, html_function(&contents->profile->functions.items[function], palette));
    }
    put_text(out, "],\n\"stacks\":\"");
    size_t nodes = put_stacks(out, &contents->stacks, &numbering);
    put_text(out, "\",\n\"rows\":\"");
    for (size_t i = 0; i < contents->rows.count; i++)
        put_row(out, &contents->rows.items[i], &numbering);
    put_text(out, "\",\n\"counts\":");
    put_json(out, json_pack("{sI sI sI}", "stacks", (json_int_t)numbering.stacks.count, "nodes",
                            (json_int_t)nodes, "rows", (json_int_t)contents->rows.count));
    put_text(out, "}");

    free(numbering.stacks.items);
    free(numbering.of_stack);
    free(numbering.functions.items);
    free(numbering.of_function);
}

void html_write_data(FILE *file, const struct profile *profile, size_t size_limit)
{
    struct page_contents contents = page_contents_of(profile);
    struct palette palette = palette_choose(profile);
    for (bool may_shrink = true; may_shrink;) {
        struct output trial = {0};
        put_profile(&trial, &contents, &palette);
        double share = (double)size_limit / (double)trial.size;
        may_shrink = share < 1 && page_contents_thin(&contents, THINNING_MARGIN * share);
    }
    put_profile(&(struct output){.file = file}, &contents, &palette);
    palette_free(&palette);
    page_contents_free(&contents);
}
