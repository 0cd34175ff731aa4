#include "libprof/signal/binaries.h"

#include "format/shared_memory.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/sampler.h"
#include "libprof/signal/sink.h"

/* Indexed by id. A module that is displaced from here comes back with its next batch. */
#define SLOT_COUNT 1024

static _Atomic uint32_t sampled[SLOT_COUNT];
static _Atomic bool changed;
static uint32_t sent[SLOT_COUNT];
static uint32_t sent_generation;

void binaries_notice(uint32_t module)
{
    if (sampled[module % SLOT_COUNT] != module) {
        sampled[module % SLOT_COUNT] = module;
        changed = true;
    }
}

/* One module a message, so that the program is never more than one descriptor short. */
static bool send_module(uint32_t module)
{
    struct writer writer = sink_scratch();
    int fd = module_put_record(module, &writer) ? module_open(module) : -1;
    if (fd < 0)
        return true;
    bool taken =
        sink_send((struct block_header){.type = BLOCK_BINARIES}, writer_bytes(&writer), &fd, 1);
    KERNEL(close, fd);
    return taken;
}

void binaries_send(bool last_chance)
{
    if (!sampler.settings.send_binaries)
        return;
    bool new_connection = sent_generation != sink_generation();
    if (new_connection) {
        sent_generation = sink_generation();
        memset(sent, 0, sizeof sent);
        changed = true;
    }
    /* Descriptors in flight count against the user's limit, so few are sent to a stalled profd. */
    if (!changed || !(last_chance || new_connection || sink_drained()))
        return;
    changed = false;
    unsigned budget = BINARIES_MESSAGE_MAX;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        uint32_t module = sampled[slot];
        if (module == sent[slot])
            continue;
        if (!budget-- || !send_module(module)) {
            changed = true;
            return;
        }
        sent[slot] = module;
    }
}
