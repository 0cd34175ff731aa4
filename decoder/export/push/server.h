/* The HTTP connection to Pyroscope's Push call. */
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

enum verdict {
    VERDICT_ACCEPTED,
    VERDICT_REJECTED,  /* the fault is in this request; another may be accepted */
    VERDICT_TRANSIENT, /* the same request may be accepted later */
    VERDICT_FAILED,    /* no request will be accepted */
};

struct answer {
    enum verdict verdict;
    double retry_after; /* the seconds that the server asked us to wait, or 0 */
    const char *body;   /* valid until the next request; "" if it did not come whole */
    char cause[600];    /* for a message */
};

struct server;

/* It makes no connection yet. */
struct server *server_new(const struct server_options *options);

/* Sends a PushRequest, once. */
struct answer server_post(struct server *server, struct bytes request);

void server_free(struct server *server);

#endif
