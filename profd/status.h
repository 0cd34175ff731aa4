/* profd's answer to `prof status`. doc/service.md lists its fields. */
#ifndef PROFD_STATUS_H
#define PROFD_STATUS_H

#include "profd/server.h"

#include <jansson.h>

json_t *status_of_server(const struct server *server);
json_t *status_of_client(const struct client *client);

#endif
