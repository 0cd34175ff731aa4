/* Sends what belongs to no ring: counters, obstacles and the process record. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OUTPUT_NEWS_H
#define LIBPROF_SIGNAL_OUTPUT_NEWS_H

#include <stdbool.h>

/*
 * Opens the sink if need be, and sends what has changed. An `insistent` caller may get no other
 * chance. Needs the sink's lock, and is true if all was taken.
 */
bool news_send(bool insistent);

#endif
