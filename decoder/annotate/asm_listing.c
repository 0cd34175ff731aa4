#include "decoder/annotate/asm_listing.h"

#include "decoder/text/formatted.h"
#include "decoder/text/text.h"

#include <inttypes.h>

/* Instructions say less than lines, so more are shown; and a short function is shown whole. */
#define INSTRUCTIONS_PER_CONTEXT_LINE 3
#define SHORT_FUNCTION_LENGTH         60

#define LABEL_FORMAT "%8" PRIx64 "  "

struct code_row {
    uint64_t address;
    uint64_t target;
    char *text;
    struct cost cost;
    bool shown;
};

/* One range of code: a symbol's, or an unwind entry's. */
struct piece {
    struct listing *listing;
    size_t next_cost; /* the first of the tally's addresses that no row has taken */
    uint64_t start;
    uint64_t size;
    char *name;
    ARRAY(struct code_row) rows;
    char *quoted; /* the source line that was printed last */
};

static void note_extent(void *context, size_t index, const struct symbol_chain *chain)
{
    (void)index;
    struct piece *piece = context;
    piece->start = chain->start;
    piece->size = chain->size;
    piece->name = FORMATTED("%s", chain->frames->name);
}

/*
 * A caller's address is its call's last byte, so a row takes the cost of every address up to the
 * end of its instruction.
 */
static void add_row(void *context, const struct listed_instruction *instruction)
{
    struct piece *piece = context;
    struct code_row row = {.address = instruction->address,
                           .target = instruction->target,
                           .text = FORMATTED("%s", instruction->text)};
    const tally_rows *costs = &piece->listing->tally.addresses;
    for (; piece->next_cost < costs->count; piece->next_cost++) {
        const struct tally_row *cost = &costs->items[piece->next_cost];
        if (cost->key.address > instruction->address + (instruction->size - 1))
            break;
        row.cost.self += cost->cost.self;
        row.cost.total += cost->cost.total;
    }
    ARRAY_PUSH(&piece->rows, row);
}

static void choose_rows(struct piece *piece)
{
    struct code_row *rows = piece->rows.items;
    size_t count = piece->rows.count, next = 0;
    uint64_t reach = (uint64_t)piece->listing->context * INSTRUCTIONS_PER_CONTEXT_LINE;
    if (reach && count <= SHORT_FUNCTION_LENGTH)
        reach = count;
    for (size_t i = 0; i < count; i++) {
        if (!rows[i].cost.total)
            continue;
        if (i > next + reach && !listing_is_small_gap(i - reach - next))
            next = i - reach;
        for (; next < count && next <= i + reach; next++)
            rows[next].shown = true;
    }
}

static void print_source(void *context, size_t index, const struct symbol_chain *chain)
{
    (void)index;
    struct piece *piece = context;
    const struct symbol_frame *innermost = chain->frames;
    if (!innermost->file || !innermost->line)
        return;
    char *quote = listing_quote_line(piece->listing, innermost->file, innermost->line);
    if (!piece->quoted || strcmp(piece->quoted, quote) != 0)
        listing_print_aside(piece->listing, (struct cost){0}, "", FORMATTED("%s", quote));
    free(piece->quoted);
    piece->quoted = quote;
}

static void name_target(void *context, size_t index, const struct symbol_chain *chain)
{
    (void)index;
    struct code_row *row = context;
    if (!chain->size)
        return;
    char *plain = row->text;
    if (row->target == chain->start)
        row->text = FORMATTED("%s <%s>", plain, chain->frames->name);
    else
        row->text = FORMATTED("%s <%s+0x%" PRIx64 ">", plain, chain->frames->name,
                              row->target - chain->start);
    free(plain);
}

static void print_row(struct piece *piece, struct code_row *row)
{
    struct binary *binary = piece->listing->binary;
    binary_resolve(binary, &row->address, 1, SYMBOLS_INLINES, print_source, piece);
    if (row->target && row->target - piece->start >= piece->size)
        binary_resolve(binary, &row->target, 1, SYMBOLS_FUNCTIONS, name_target, row);
    char label[32];
    snprintf(label, sizeof label, LABEL_FORMAT, row->address);
    listing_print_row(piece->listing, row->cost, label, row->text);
}

static void print_piece(struct piece *piece)
{
    char *name = text_fit_function(piece->name, terminal_columns());
    printf("\n%s%s%s\n", terminal_style(STYLE_BOLD), name, terminal_style(STYLE_PLAIN));
    free(name);
    listing_print_titles(" Address");
    for (size_t i = 0; i < piece->rows.count; i++) {
        struct code_row *row = &piece->rows.items[i];
        if (row->shown) {
            print_row(piece, row);
        } else if (!i || row[-1].shown) {
            listing_print_gap(piece->listing);
            free(piece->quoted);
            piece->quoted = NULL;
        }
    }
}

static void piece_free(struct piece *piece)
{
    for (size_t i = 0; i < piece->rows.count; i++)
        free(piece->rows.items[i].text);
    free(piece->rows.items);
    free(piece->name);
    free(piece->quoted);
}

void asm_listing_print(struct listing *listing)
{
    for (size_t next = 0; next < listing->tally.addresses.count;) {
        struct piece piece = {.listing = listing, .next_cost = next};
        uint64_t address = listing->tally.addresses.items[next].key.address;
        binary_resolve(listing->binary, &address, 1, SYMBOLS_FUNCTIONS, note_extent, &piece);
        binary_disassemble(listing->binary, piece.start, piece.size, add_row, &piece);
        if (piece.next_cost == next)
            add_row(&piece,
                    &(struct listed_instruction){address, 1, 0, "(not within a known function)"});
        choose_rows(&piece);
        print_piece(&piece);
        next = piece.next_cost;
        piece_free(&piece);
    }
}
