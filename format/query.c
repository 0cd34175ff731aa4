#include "format/query.h"

void control_request_put(struct writer *writer, const struct control_request *request)
{
    writer_varint(writer, request->action);
    writer_varint(writer, request->frequency);
    writer_varint(writer, request->pid);
    writer_string(writer, request->service);
}

bool control_request_get(struct bytes payload, struct control_request *request)
{
    struct cursor fields = cursor_over(payload);
    uint64_t action = cursor_varint(&fields);
    uint64_t frequency = cursor_varint(&fields);
    uint64_t pid = cursor_varint(&fields);
    *request = (struct control_request){action, frequency, pid, cursor_string(&fields)};
    if (fields.failed || fields.left || pid > UINT32_MAX || frequency > CONTROL_FREQUENCY_MAX)
        return false;
    return action == CONTROL_PAUSE || action == CONTROL_RESUME ||
           (action == CONTROL_FREQUENCY && frequency);
}
