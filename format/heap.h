/*
 * How a process tells what is in use in its heap. doc/format.md has the whole of it.
 *
 * A *site* is a stack, in one thread with one set of labels. A sample of METRIC_LIVE gives the
 * *level* of the site in its `detail`: the bytes and objects that it now holds. The level stands
 * until the site's next sample. A site's first sample has its stack, and later ones need not.
 *
 * A *snapshot* gives every site again, with its stack, so that a reader who has missed samples can
 * catch up. A sample for site 0 has the process's resident memory, and may bound a snapshot.
 */
#ifndef FORMAT_HEAP_H
#define FORMAT_HEAP_H

#include <stdint.h>

enum heap_flags {
    SAMPLE_UNCHANGED = 0x200,       /* the site's last sample had the same level */
    SAMPLE_BEGINS_SNAPSHOT = 0x400, /* for site 0 */
    SAMPLE_ENDS_SNAPSHOT = 0x800, /* likewise: a site that has had no sample since then is empty */
};

/* A site's id is its number, plus this much for each empty site that had the number before. */
#define SITE_NUMBERS (UINT32_C(1) << 18)

#define SNAPSHOT_SECONDS_MAX 600 /* from one to the next, in a process that uses the CPU */

#endif
