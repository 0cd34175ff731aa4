/* Times as people type and read them. In here they are microseconds since 1970 UTC. */
#ifndef DECODER_QUERY_TIMES_H
#define DECODER_QUERY_TIMES_H

#include "common/microseconds.h"
#include "decoder/model/metric.h"

uint64_t time_now(void);

/*
 * Reads "10m", "1h30m ago", "14:00", "2pm", "yesterday 14:00", a date, ISO 8601 or "@SECONDS".
 * Without a zone it is local time. A time of day alone is its first occurrence after `after`, or,
 * if that is 0, its last up to `now`. Gives NULL, or else a clause on what is wrong.
 */
const char *time_parse(const char *text, uint64_t now, uint64_t after, uint64_t *time);

/* Reads "10m" or "1h 30m ago". */
bool time_parse_age(const char *text, double *seconds);

/* In local time, with the zone: "2024-05-01 14:00:00 CEST". */
struct short_text time_format(uint64_t time);

/* "2 h 5 min", "90 s", "250 ms" */
struct short_text time_format_length(uint64_t microseconds);

/* As an option takes it back, in local time: "2024-05-01T14:00:00+02:00". */
struct short_text time_format_option(uint64_t time);

/* "2024-05-01T12:00:00.000000Z" */
struct short_text time_format_iso(uint64_t time);

#endif
