/* Puts into words why a binary lacks names, and how to get them. */
#ifndef DECODER_SYMBOLS_STATUS_H
#define DECODER_SYMBOLS_STATUS_H

#include "decoder/symbols/locate.h"

struct binary_status status_describe(const char *path, const struct binary_files *files);

void status_free(struct binary_status *status);

#endif
