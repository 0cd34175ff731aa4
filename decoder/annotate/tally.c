#include "decoder/annotate/tally.h"

#include <stdlib.h>

struct counting {
    const struct profile *profile;
    uint32_t function;
    uint32_t module;
    struct intern_table keys;
    tally_rows rows;
    ARRAY(uint32_t) counted_up_to; /* for each row: the stacks before this one are in its total */
    uint32_t stack;
    uint64_t value;
};

static uint32_t charge(struct counting *counting, struct tally_key key, bool is_self)
{
    uint32_t id = intern(&counting->keys, &key, sizeof key);
    if (id == counting->rows.count) {
        ARRAY_PUSH(&counting->rows, ((struct tally_row){.id = id, .key = key}));
        ARRAY_PUSH(&counting->counted_up_to, 0);
    }
    struct cost *cost = &counting->rows.items[id].cost;
    if (is_self)
        cost->self += counting->value;
    if (counting->counted_up_to.items[id] <= counting->stack)
        cost->total += counting->value;
    counting->counted_up_to.items[id] = counting->stack + 1;
    return id;
}

static struct tally_key line_key(enum tally_kind kind, uint32_t parent,
                                 const struct profile_frame *frame)
{
    return (struct tally_key){
        .kind = kind, .parent = parent, .line = frame->line, .file = frame->file};
}

static struct tally_key call_key(enum tally_kind kind, uint32_t parent,
                                 const struct profile_frame *callee)
{
    return (struct tally_key){.kind = kind, .parent = parent, .function = callee->function};
}

/* `inner` is the location that this one had called, or NULL at the leaf. */
static void charge_frame(struct counting *counting, const struct profile_location *location,
                         uint32_t inlined, const struct profile_location *inner)
{
    const struct profile_frame *all = counting->profile->frames.items;
    const struct profile_frame *frames = &all[location->first_frame];
    uint32_t line = charge(counting, line_key(TALLY_LINE, 0, &frames[inlined]), !inner && !inlined);
    if (inlined) {
        uint32_t call =
            charge(counting, call_key(TALLY_INLINED_CALL, line, &frames[inlined - 1]), false);
        charge(counting, line_key(TALLY_INLINED_LINE, call, &frames[0]), false);
    } else if (inner) {
        const struct profile_frame *callee = &all[inner->first_frame + inner->frame_count - 1];
        charge(counting, call_key(TALLY_CALL, line, callee), false);
    }
}

static bool charge_location(struct counting *counting, const struct profile_location *location,
                            const struct profile_location *inner)
{
    const struct profile_frame *frames = &counting->profile->frames.items[location->first_frame];
    bool holds_function = false;
    for (uint32_t inlined = 0; inlined < location->frame_count; inlined++) {
        if (frames[inlined].function == counting->function) {
            charge_frame(counting, location, inlined, inner);
            holds_function = true;
        }
    }
    if (holds_function)
        charge(counting, (struct tally_key){.kind = TALLY_ADDRESS, .address = location->address},
               !inner);
    return holds_function;
}

static void charge_stack(struct counting *counting, const struct weight *weight,
                         struct tally *tally)
{
    const struct profile *profile = counting->profile;
    struct profile_stack stack = profile_stack(profile, counting->stack);
    const struct profile_location *inner = NULL;
    bool holds_function = false;
    counting->value = weight->value;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct profile_location *location = &profile->locations.items[stack.locations[i]];
        if (location->module == counting->module && charge_location(counting, location, inner)) {
            holds_function = true;
            if (!i && profile_stack_leaf(profile, counting->stack)->function == counting->function)
                weight_add(&tally->self, weight);
        }
        inner = location;
    }
    if (holds_function)
        weight_add(&tally->total, weight);
}

static int compare_lines(const void *left, const void *right)
{
    const struct tally_key *a = &((const struct tally_row *)left)->key;
    const struct tally_key *b = &((const struct tally_row *)right)->key;
    return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct tally_row *a = left, *b = right;
    if (a->cost.total != b->cost.total)
        return a->cost.total > b->cost.total ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct tally_row *a = left, *b = right;
    return a->key.address < b->key.address ? -1 : 1;
}

static void sort(tally_rows *rows, int (*compare)(const void *, const void *))
{
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare);
}

static void arrange(const tally_rows *rows, struct tally *tally)
{
    for (size_t i = 0; i < rows->count; i++) {
        enum tally_kind kind = rows->items[i].key.kind;
        tally_rows *list = kind == TALLY_LINE      ? &tally->lines
                           : kind == TALLY_ADDRESS ? &tally->addresses
                                                   : &tally->details;
        ARRAY_PUSH(list, rows->items[i]);
    }
    sort(&tally->lines, compare_lines);
    sort(&tally->details, compare_heaviest_first);
    sort(&tally->addresses, compare_addresses);
}

struct tally tally_function(const struct profile *profile, uint32_t function, uint32_t module)
{
    struct counting counting = {.profile = profile, .function = function, .module = module};
    struct tally tally = {0};
    struct weight *weights = profile_stack_weights(profile);
    for (; counting.stack < profile_stack_count(profile); counting.stack++) {
        if (weights[counting.stack].value)
            charge_stack(&counting, &weights[counting.stack], &tally);
    }
    arrange(&counting.rows, &tally);
    free(weights);
    intern_free(&counting.keys);
    free(counting.rows.items);
    free(counting.counted_up_to.items);
    return tally;
}

void tally_free(struct tally *tally)
{
    free(tally->lines.items);
    free(tally->details.items);
    free(tally->addresses.items);
}
