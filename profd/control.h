/* Carries out `prof control`: passes its request on to the clients that it chooses. */
#ifndef PROFD_CONTROL_H
#define PROFD_CONTROL_H

#include "format/query.h"
#include "profd/server.h"

#include <jansson.h>

/*
 * `uid` is that of whoever asks. Gives an object whose "clients" are the chosen ones, as the status
 * has them, each with an "outcome": "changed", "denied", "dormant" or "unreachable".
 */
json_t *control_carry_out(const struct server *server, uint32_t uid,
                          const struct control_request *request);

#endif
