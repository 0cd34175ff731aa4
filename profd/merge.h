/*
 * Rewrites a finished segment with longer blocks. A block stands alone, so one that covers a second
 * is mostly definitions and stacks that the next one repeats.
 */
#ifndef PROFD_MERGE_H
#define PROFD_MERGE_H

/* Gives 0 or an errno: EBADMSG if any of the segment is damaged, or is not as profd writes it. */
int merge_segment(int from, int to);

#endif
