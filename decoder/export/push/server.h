/* Delivers requests to Pyroscope's Push call, and tries again as Grafana's own client would. */
#ifndef DECODER_EXPORT_PUSH_SERVER_H
#define DECODER_EXPORT_PUSH_SERVER_H

#include "format/cursor.h"

#define RETRY_FOR_EVER UINT32_MAX

struct server_options {
    const char *url;
    const char *tenant;      /* or NULL */
    const char *credentials; /* or NULL */
    uint32_t retries;
    /* Waits between attempts. False gives up. */
    bool (*wait)(double seconds);
};

enum delivery {
    DELIVERY_ACCEPTED,
    DELIVERY_REJECTED, /* this request will never do, but the next may */
    DELIVERY_FAILED,   /* there is no use in sending another */
};

struct server;

/* Borrows the options. It makes no connection yet. */
struct server *server_new(const struct server_options *options);

/* Sends a PushRequest. All but success comes with a message. */
enum delivery server_send(struct server *server, struct bytes request);

void server_free(struct server *server);

#endif
