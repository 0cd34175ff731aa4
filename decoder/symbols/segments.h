/*
 * Gives sections to an ELF file that has only segments: a module that was copied out of a process's
 * memory, or a file that lost its section headers. libbfd reads nothing without them.
 */
#ifndef DECODER_SYMBOLS_SEGMENTS_H
#define DECODER_SYMBOLS_SEGMENTS_H

#include "common/bytes.h"

/* `file` begins with an ELF header. */
bool lacks_sections(struct bytes file);

/* A memfd with the file's code, build id, unwind table and exported symbols; or -1. */
int sections_from_segments(struct bytes file);

#endif
