/* Finds and parses a function's entry in .eh_frame. It reads only the bytes that it is given. */
#ifndef UNWIND_EH_FRAME_H
#define UNWIND_EH_FRAME_H

#include "unwind/view.h"

/* A frame description entry, with what it inherits from its common entry. */
struct fde {
    uintptr_t address; /* of the entry itself */
    uintptr_t start;   /* of the code that it covers */
    uintptr_t size;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_register; /* the column that holds the return address */
    uint8_t pointer_encoding;
    bool is_signal_frame;
    struct bytes common_instructions;
    struct view instructions;
};

/* A row of a search table, which is sorted by `code`. Both count from the `start` of its view. */
struct search_row {
    int32_t code;
    int32_t fde;
};

/* The search table in .eh_frame_hdr; empty if the linker made none. */
struct view eh_frame_header_rows(struct view header);

/* The address of the only entry that can cover `pc`; 0 if none. */
uintptr_t eh_frame_search(struct view rows, uintptr_t pc);

/* Parses the entry at `address`, which must lie in `memory` together with its common entry. */
bool eh_frame_parse(struct view memory, uintptr_t address, struct fde *fde);

/* Takes the next entry that describes a function off the front of `rest`, a part of `table`. */
bool eh_frame_next(struct view table, struct view *rest, struct fde *fde);

/* Reads a pointer in a DW_EH_PE encoding. The cursor is within `memory`. */
uintptr_t eh_frame_pointer(struct view memory, struct cursor *cursor, uint8_t encoding);

/* Signed LEB128. */
int64_t cursor_signed_varint(struct cursor *cursor);

#endif
