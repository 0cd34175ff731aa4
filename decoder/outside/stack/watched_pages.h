/*
 * The outer part of a stack that is deeper than the kernel's copy. It is read from the process a
 * moment after the sample, when it may have changed. So its pages are read again and again, and a
 * return address is believed only if it was the same before and after the sample, and is not one
 * that keeps changing: that one could have changed twice in between.
 */
#ifndef DECODER_OUTSIDE_WATCHED_PAGES_H
#define DECODER_OUTSIDE_WATCHED_PAGES_H

#include "decoder/outside/kernel/proc.h"
#include "unwind/image.h"

/* Of one process. Starts as all zeros. */
struct watched_pages {
    ARRAY(struct watched_page *) pages; /* ascending */
};

/* The page that holds `address`, read at most once for each `now`. Empty if it cannot be read. */
struct view watched_pages_read(struct watched_pages *watched, pid_t tid, uintptr_t address,
                               int64_t now);

/* Whether the word at `slot` was at `time` what it is now, as far as the readings so far show. */
bool watched_pages_vouch(struct watched_pages *watched, uintptr_t slot, int64_t time);

/* Whether the copy has another value than the readings before and after it, in any word. */
bool watched_pages_contradict(const struct watched_pages *watched, struct view copy, int64_t time);

/* The final verdict on the slots in a range, once later readings have had time to show a change. */
bool watched_pages_confirm(const struct watched_pages *watched, struct address_range slots,
                           int64_t time);

/* Frees the pages that have not been read since `time`; with NEVER, all. */
void watched_pages_expire(struct watched_pages *watched, int64_t time);

#endif
