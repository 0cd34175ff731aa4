/* Puts into words why a binary lacks names, and how to get them. */
#ifndef DECODER_SYMBOLS_STATUS_H
#define DECODER_SYMBOLS_STATUS_H

#include "decoder/symbols/locate.h"

/* The last two are as in struct binary_files. */
struct binary_status status_describe(const char *path, enum name_quality quality, bool from_memory,
                                     int path_error);

void status_free(struct binary_status *status);

#endif
