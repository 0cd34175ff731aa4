/* Adds a block to the end of a file, whole or not at all. */
#ifndef PROFD_APPEND_H
#define PROFD_APPEND_H

#include "format/block.h"

/* Readies a file, and tells readers that it is being written until it is closed. */
void append_begin(int file);

/* The file has no other writer. Gives 0 or an errno. */
int append_block(int file, const struct block_header *header, struct bytes payload);

#endif
