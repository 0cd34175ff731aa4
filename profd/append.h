/* Adds a block to the end of a file, whole or not at all. */
#ifndef PROFD_APPEND_H
#define PROFD_APPEND_H

#include "format/block.h"

/* The file is open with O_APPEND and has no other writer. Gives 0 or an errno. */
int append_block(int file, const struct block_header *header, struct bytes payload);

#endif
