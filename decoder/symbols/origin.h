/* Tells apart functions of one name where there is only a symbol table. */
#ifndef DECODER_SYMBOLS_ORIGIN_H
#define DECODER_SYMBOLS_ORIGIN_H

#include "common/intern.h"
#include "decoder/symbols/names.h"
#include "decoder/symbols/symbol_table.h"

/* Starts as all zeros but for the first two fields. */
struct origins {
    const struct symbol_table *table;
    enum symbol_dialect dialect;
    struct intern_table plain_names; /* each with its file; filled when first needed */
};

/* As symbol_frame.origin, or NULL. It lasts as long as the table. */
const char *origin_of(struct origins *origins, const struct symbol *function);

void origins_free(struct origins *origins);

#endif
