/* A function's machine code with the cost of each instruction, under its source lines. */
#ifndef DECODER_ANNOTATE_ASM_LISTING_H
#define DECODER_ANNOTATE_ASM_LISTING_H

#include "decoder/annotate/listing.h"

/* Lists each piece of code that ran: the function, its clones, and those it was inlined into. */
void asm_listing_print(struct listing *listing);

#endif
