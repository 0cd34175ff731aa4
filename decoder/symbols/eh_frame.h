/* The extents of functions, from the unwind tables that even a stripped binary keeps. */
#ifndef DECODER_SYMBOLS_EH_FRAME_H
#define DECODER_SYMBOLS_EH_FRAME_H

#include "decoder/symbols/elf_file.h"
#include "decoder/symbols/ranges.h"

/* Adds the range of each frame description, and sorts them. */
void eh_frame_read_ranges(struct elf_section eh_frame, struct ranges *ranges);

#endif
