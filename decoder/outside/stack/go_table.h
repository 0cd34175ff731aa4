/* Go's own table of functions, which gives the size of each frame. Go has no .eh_frame. */
#ifndef DECODER_OUTSIDE_GO_TABLE_H
#define DECODER_OUTSIDE_GO_TABLE_H

#include "unwind/rule.h"
#include "unwind/view.h"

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

/* The arguments are the sections .gopclntab, .go.module and .text. */
void go_table_open(struct go_table *table, struct view section, struct view module,
                   struct view text);

bool go_table_find(const struct go_table *table, uintptr_t address, struct go_function *function);

union rule go_function_rule(const struct go_function *function);

#endif
