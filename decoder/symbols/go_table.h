/* Go's own table of functions, which gives names and the size of each frame. Go has no .eh_frame.
 */
#ifndef DECODER_SYMBOLS_GO_TABLE_H
#define DECODER_SYMBOLS_GO_TABLE_H

#include "unwind/rule.h"
#include "unwind/view.h"

/*
 * The offsets of the address that functions count from: in the table's header, and in the section
 * .go.module. The first is 0 from Go 1.26 on, and wherever the loader fills it in.
 */
#define GO_HEADER_TEXT 24
#define GO_MODULE_TEXT 176

/* All zeros if the file has none, or is older than Go 1.18. Addresses are the file's. */
struct go_table {
    uintptr_t text;
    size_t function_count;
    size_t flags_offset; /* in a function's record */
    struct bytes functions;
    struct bytes names;
    struct bytes values;
};

enum go_role {
    GO_ORDINARY,
    GO_ROOT,     /* it begins a goroutine or a thread, or runs the scheduler on the system stack */
    GO_SWITCH,   /* it moves to the system stack, and later returns to its caller's */
    GO_CGO_CALL, /* the same, to call C */
    GO_INJECTED, /* a signal handler makes it seem to have been called */
};

struct go_function {
    uintptr_t start;
    uintptr_t end;
    enum go_role role;
    int32_t frame_size; /* at the address that was asked for, less what the call pushed */
};

/* False unless the bytes open with a table. */
bool go_table_parse(struct go_table *table, struct bytes whole);

/* Also finds `text` if the header lacks it. The arguments are the sections .gopclntab, .go.module
 * and .text. */
void go_table_open(struct go_table *table, struct view section, struct view module,
                   struct view text);

/* Of a function, by its index. The start after the last one's is that one's end. */
uintptr_t go_table_start(const struct go_table *table, size_t index);
const char *go_table_name(const struct go_table *table, size_t index);

bool go_table_find(const struct go_table *table, uintptr_t address, struct go_function *function);

union rule go_function_rule(const struct go_function *function);

#endif
