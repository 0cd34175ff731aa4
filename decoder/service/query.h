/* Asks things of a running profd. */
#ifndef DECODER_SERVICE_QUERY_H
#define DECODER_SERVICE_QUERY_H

#include "format/query.h"

#include <jansson.h>

/*
 * Gives the object that `prof status --json` prints, for the caller to json_decref; or says why
 * not on standard error and gives NULL. Its "store" is an object whose "path" is absolute: a
 * directory, or the file of `profd --output`.
 *
 * With no `socket_path` it asks $PROF_SOCKET, or else this user's profd, or else the system's.
 */
json_t *query_status(const char *socket_path);

/* Likewise gives the answer that profd/control.h describes. */
json_t *query_control(const char *socket_path, const struct control_request *request);

/* A field of an answer; 0 or "" if it is absent. */
static inline uint64_t count_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

#endif
