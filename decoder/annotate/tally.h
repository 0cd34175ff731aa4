/* One function's cost by source line and by instruction. Recursion counts once in each total. */
#ifndef DECODER_ANNOTATE_TALLY_H
#define DECODER_ANNOTATE_TALLY_H

#include "decoder/model/profile.h"

struct cost {
    uint64_t self;
    uint64_t total;
};

enum tally_kind {
    TALLY_LINE,         /* a line of the function */
    TALLY_CALL,         /* a function that its parent, a line, calls */
    TALLY_INLINED_CALL, /* or one that was inlined there */
    TALLY_INLINED_LINE, /* the innermost line that was running in its parent, an inlined call */
    TALLY_ADDRESS,      /* within an instruction */
};

/* Fields that do not apply are zero. It has no padding, since it serves as a key. */
struct tally_key {
    uint32_t kind;
    uint32_t parent; /* an id */
    uint32_t function;
    uint32_t line;
    const char *file;
    uint64_t address;
};

struct tally_row {
    uint32_t id;
    struct tally_key key;
    struct cost cost;
};

typedef ARRAY(struct tally_row) tally_rows;

struct tally {
    struct weight self;
    struct weight total;
    tally_rows lines;     /* by file and line */
    tally_rows details;   /* the rows that have parents, heaviest first */
    tally_rows addresses; /* ascending */
};

/* Of one module only: builds share a function, but not its lines and addresses. */
struct tally tally_function(const struct profile *profile, uint32_t function, uint32_t module);

void tally_free(struct tally *tally);

#endif
