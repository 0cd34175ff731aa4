#include "libprof/signal/output/binaries.h"

#include "format/shared_memory.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/output/sharing.h"
#include "libprof/signal/output/sink.h"
#include "libprof/signal/run/settings.h"

/* Keeps a handler short. */
#define SENT_PER_FLUSH 16
#define WORD_BITS      64
#define WORD_COUNT     (MODULES_MAX / WORD_BITS + 1)

/* A bit for each module's id. */
static _Atomic uint64_t sampled[WORD_COUNT];
static uint64_t sent[WORD_COUNT];
static _Atomic bool changed;
static uint32_t sent_generation, sent_round;

void binaries_notice(uint32_t module)
{
    uint64_t bit = UINT64_C(1) << module % WORD_BITS;
    if (module <= MODULES_MAX && !(sampled[module / WORD_BITS] & bit)) {
        sampled[module / WORD_BITS] |= bit;
        changed = true;
    }
}

/* One module a message, so that we take only one of the program's descriptors at a time. */
static bool send_module(uint32_t module)
{
    struct writer writer = sink_scratch();
    int fd = module_put_record(module, &writer) ? module_open(module) : -1;
    if (fd < 0)
        return true;
    bool taken =
        sink_send((struct block_header){.type = BLOCK_BINARIES}, writer_bytes(&writer), fd);
    KERNEL(close, fd);
    return taken;
}

void binaries_send(bool last_chance)
{
    if (!settings.send_binaries)
        return;
    bool new_connection = sent_generation != sink_generation();
    const struct shared_requests *requests = sharing_requests();
    uint32_t round = requests ? requests->binaries_round : 0;
    if (new_connection || round != sent_round) {
        sent_round = round;
        sent_generation = sink_generation();
        memset(sent, 0, sizeof sent);
        changed = true;
    }
    /* Descriptors in flight count against the user's limit, so few are sent to a stalled profd. */
    if (!changed || !(last_chance || new_connection || sink_drained()))
        return;
    changed = false;
    unsigned budget = last_chance ? MODULES_MAX : SENT_PER_FLUSH;
    for (size_t word = 0; word < WORD_COUNT; word++) {
        for (uint64_t unsent; (unsent = sampled[word] & ~sent[word]);) {
            if (!budget-- || !send_module(word * WORD_BITS + __builtin_ctzll(unsent))) {
                changed = true;
                return;
            }
            sent[word] |= unsent & -unsent;
        }
    }
}
