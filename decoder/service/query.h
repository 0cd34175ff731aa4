/* Asks a running profd for its status. */
#ifndef DECODER_SERVICE_QUERY_H
#define DECODER_SERVICE_QUERY_H

#include <jansson.h>

/*
 * Gives the object that `prof status --json` prints, for the caller to json_decref; or says why
 * not on standard error and gives NULL. Its "store" is an object whose "path" is absolute: a
 * directory, or the file of `profd --output`.
 *
 * With no `socket_path` it asks $PROF_SOCKET, or else this user's profd, or else the system's.
 */
json_t *query_status(const char *socket_path);

#endif
