/* profd's answer to `prof status`. doc/service.md lists its fields. */
#ifndef PROFD_STATUS_H
#define PROFD_STATUS_H

#include "profd/server.h"

/* Answers a BLOCK_QUERY, as format/query.h describes. */
void status_answer(const struct server *server, int socket);

#endif
