/* Where the functions of one compilation unit lie, inlined copies included. */
#ifndef DECODER_SYMBOLS_DWARF_SCOPES_H
#define DECODER_SYMBOLS_DWARF_SCOPES_H

#include "common/intern.h"
#include "decoder/symbols/ranges.h"

#include <elfutils/libdw.h>

struct scope {
    Dwarf_Die die;
    uint32_t host_distance; /* how many places back the scope it was inlined into is; or 0 */

    /* For debug_info.c, which fills these in when it first needs them. */
    bool described;
    bool is_private;
    uint32_t start_line;
    const char *start_file;
    const char *symbol;
};

struct scopes {
    ARRAY(struct scope) list;
    struct ranges ranges;
    struct intern_table declarations; /* of the functions that have an out-of-line copy */
    ARRAY(uint64_t) copies;           /* an address in that copy, for each */
};

/* Adds the code that an entry covers. Gives an address in it, or 0 if the linker kept none. */
uint64_t add_ranges_of_entry(struct ranges *ranges, Dwarf_Die *die, uint32_t value);

struct scopes scopes_read(Dwarf_Die *unit_root);

/* The innermost scope at the address, or NULL. */
struct scope *scopes_find(const struct scopes *scopes, uint64_t address);

/* The scope that this one was inlined into, or NULL. */
struct scope *scope_host(struct scope *scope);

/* An address in an out-of-line copy of the scope's function, or 0 if the unit has none. */
uint64_t scopes_copy_of(const struct scopes *scopes, struct scope *scope);

void scopes_free(struct scopes *scopes);

#endif
