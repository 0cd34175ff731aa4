#include "profd/control.h"

#include "profd/client.h"
#include "profd/log.h"
#include "profd/status.h"

static bool is_chosen(const struct client *client, const struct control_request *request)
{
    if (client->state != CLIENT_RUNNING)
        return false;
    struct process_record process = stream_process(&client->session.stream);
    struct bytes service = request->service;
    return (!request->pid || request->pid == process.pid) &&
           (!service.size || (service.size == process.service.size &&
                              !memcmp(service.data, process.service.data, service.size)));
}

/* NULL if the client has been asked. */
static const char *pass_on(const struct client *client, uint32_t uid,
                           const struct control_request *request)
{
    const struct session *session = &client->session;
    if (uid != 0 && uid != session->stream.peer.uid)
        return "denied";
    if (stream_is_dormant(&session->stream))
        return "dormant";
    size_t field = offsetof(struct shared_requests, paused);
    uint32_t value = request->action == CONTROL_PAUSE;
    if (request->action == CONTROL_FREQUENCY) {
        field = offsetof(struct shared_requests, frequency);
        value = request->frequency;
    }
    bool asked = rings_read_requests(&session->rings, &(struct shared_requests){0}) &&
                 rings_request(&session->rings, field, value);
    return asked ? NULL : "unreachable";
}

static void log_request(uint32_t uid, const struct control_request *request, size_t count)
{
    const char *noun = count == 1 ? "client" : "clients";
    if (request->action == CONTROL_FREQUENCY)
        log_sparingly("uid %u set %zu %s to %u Hz", uid, count, noun, request->frequency);
    else
        log_sparingly("uid %u %s %zu %s", uid,
                      request->action == CONTROL_PAUSE ? "paused" : "resumed", count, noun);
}

json_t *control_carry_out(const struct server *server, uint32_t uid,
                          const struct control_request *request)
{
    json_t *chosen = json_array();
    size_t changed = 0;
    for (size_t i = 0; i < server->clients.count; i++) {
        const struct client *client = server->clients.items[i];
        if (!is_chosen(client, request))
            continue;
        const char *failure = pass_on(client, uid, request);
        changed += !failure;
        json_t *described = status_of_client(client);
        json_object_set_new(described, "outcome", json_string(failure ?: "changed"));
        json_array_append_new(chosen, described);
    }
    if (changed)
        log_request(uid, request, changed);
    return json_pack("{so}", "clients", chosen);
}
