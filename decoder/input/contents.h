/* Visits the records and samples of a block, whichever its type. */
#ifndef DECODER_INPUT_CONTENTS_H
#define DECODER_INPUT_CONTENTS_H

#include "format/packed.h"
#include "format/scanner.h"

/* The stack number of a sample that is not from a packed block. */
#define STACK_UNNUMBERED UINT32_MAX

/* False if the block is malformed in spite of its checksum. Nothing is visited then. */
bool contents_read(struct packed_reader *reader, const struct scan_item *block,
                   const struct packed_visitor *visitor);

#endif
