/* The payload of a request to control clients. */
#include "format/query.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct control_request request, again;
    if (!control_request_get(bytes_of(data, size), &request))
        return 0;
    assert(request.action >= CONTROL_PAUSE && request.action <= CONTROL_FREQUENCY);
    assert(request.frequency <= CONTROL_FREQUENCY_MAX);
    assert(request.frequency || request.action != CONTROL_FREQUENCY);

    struct writer writer = writer_over(malloc(size), size);
    control_request_put(&writer, &request);
    assert(!writer.failed && control_request_get(writer_bytes(&writer), &again));
    assert(again.action == request.action && again.frequency == request.frequency &&
           again.pid == request.pid && again.service.size == request.service.size);
    free(writer.data);
    return 0;
}
