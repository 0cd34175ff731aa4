/* Sizes and durations, as people type them. */
#ifndef PROFD_QUANTITY_H
#define PROFD_QUANTITY_H

#include <stdint.h>

/* Each gives NULL, or what is wrong with the text. */

/* "500M", "2 GiB", "1.5gb". K, Ki and KiB are 1024, and KB is 1000. */
const char *parse_size(const char *text, uint64_t *bytes);

/* "7d", "90 min", "1h30m". A bare number is in seconds. */
const char *parse_duration(const char *text, uint64_t *seconds);

#endif
