/* Inflates compressed ELF sections. libelf takes thrice as long, and before 0.189 knows no zstd. */
#ifndef DECODER_SYMBOLS_INFLATE_H
#define DECODER_SYMBOLS_INFLATE_H

#include "format/cursor.h"

/* The size that the contents of an SHF_COMPRESSED section claim to inflate to; 0 if impossible. */
uint64_t inflated_size(struct bytes section);

/* `plain` has room for inflated_size(section) bytes. False if the section is damaged. */
bool inflate_section(struct bytes section, void *plain);

#endif
