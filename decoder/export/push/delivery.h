/* Gets profiles to Pyroscope, and learns what became of each. It retries as Grafana's client does.
 */
#ifndef DECODER_EXPORT_PUSH_DELIVERY_H
#define DECODER_EXPORT_PUSH_DELIVERY_H

#include "decoder/export/protobuf.h"
#include "decoder/export/push/server.h"

enum upload_state {
    UPLOAD_PENDING,
    UPLOAD_ACCEPTED,
    UPLOAD_REJECTED, /* sending it again would not help */
};

struct upload {
    protobuf series; /* a RawProfileSeries that holds one profile */
    uint64_t samples;
    enum upload_state state;
};

/*
 * Sends pending uploads together, and sets the state of each. False, after a message, if some are
 * still pending because the server cannot be used.
 */
bool deliver(struct server *server, const struct server_options *options, struct upload *uploads,
             size_t count);

#endif
