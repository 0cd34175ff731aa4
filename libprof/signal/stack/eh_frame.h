/* Finds and parses a function's entry in .eh_frame. It reads only the bytes that it is given. */
#ifndef LIBPROF_SIGNAL_EH_FRAME_H
#define LIBPROF_SIGNAL_EH_FRAME_H

#include "format/cursor.h"

/* A frame description entry, with what it inherits from its common entry. */
struct fde {
    uintptr_t start; /* of the code that it covers */
    uintptr_t size;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint8_t pointer_encoding;
    bool is_signal_frame;
    struct bytes common_instructions;
    struct bytes instructions;
};

/* Searches .eh_frame_hdr for the address of the only entry that can cover `pc`; 0 if none. */
uintptr_t eh_frame_search(struct bytes header, uintptr_t pc);

/* Parses the entry at `address`, which must lie in `memory` together with its common entry. */
bool eh_frame_parse(struct bytes memory, uintptr_t address, struct fde *fde);

/* A pointer in a DW_EH_PE encoding. It may be relative to where its own bytes lie. */
uintptr_t eh_frame_pointer(struct cursor *cursor, uint8_t encoding);

/* Signed LEB128. */
int64_t cursor_signed_varint(struct cursor *cursor);

#endif
