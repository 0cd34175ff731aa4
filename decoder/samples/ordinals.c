#include "decoder/samples/ordinals.h"

#include <stdlib.h>

/* A sample that arrives behind this many later gaps is taken for a duplicate, and stays lost. */
#define RUNS_MAX 1024

struct ring_ledger *ledger_ring(struct ledger *ledger, uint64_t stream, uint16_t ring)
{
    uint64_t key[] = {stream, ring};
    uint32_t number = intern(&ledger->index, key, sizeof key);
    if (number == ledger->rings.count)
        ARRAY_PUSH(&ledger->rings, ((struct ring_ledger){.stream = stream, .ring = ring}));
    return &ledger->rings.items[number];
}

/* How many runs start at or before the ordinal. */
static size_t runs_up_to(const struct ring_ledger *ring, uint64_t ordinal)
{
    size_t low = 0;
    size_t high = ring->runs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ring->runs.items[middle].first <= ordinal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void join_with_next(struct ring_ledger *ring, size_t index)
{
    struct ordinal_run *run = &ring->runs.items[index];
    ring->written_off += run[1].first - run->last - 1;
    run->last = run[1].last;
    ring->runs.count--;
    memmove(run + 1, run + 2, (ring->runs.count - index - 1) * sizeof *run);
}

bool ledger_add(struct ring_ledger *ring, uint64_t ordinal, struct origin origin)
{
    ring->idle_rounds = 0;
    size_t next = runs_up_to(ring, ordinal);
    if (next && ordinal <= ring->runs.items[next - 1].last)
        return false;

    if (next && ordinal == ring->runs.items[next - 1].last + 1) {
        ring->runs.items[next - 1].last = ordinal;
    } else {
        ARRAY_EXTEND(&ring->runs, 1);
        struct ordinal_run *run = &ring->runs.items[next++];
        memmove(run + 1, run, (ring->runs.count - next) * sizeof *run);
        *run = (struct ordinal_run){ordinal, ordinal, origin};
    }
    if (next < ring->runs.count && ring->runs.items[next].first == ordinal + 1)
        join_with_next(ring, next - 1);
    if (ring->runs.count > RUNS_MAX)
        join_with_next(ring, 0);
    return true;
}

uint64_t ledger_missing(const struct ring_ledger *ring)
{
    uint64_t missing = ring->written_off;
    for (size_t i = 1; i < ring->runs.count; i++)
        missing += ring->runs.items[i].first - ring->runs.items[i - 1].last - 1;
    return missing;
}

void ledger_forget_idle(struct ledger *ledger, uint32_t rounds)
{
    struct ledger kept = {0};
    for (size_t i = 0; i < ledger->rings.count; i++) {
        struct ring_ledger *ring = &ledger->rings.items[i];
        if (ring->idle_rounds++ < rounds) {
            *ledger_ring(&kept, ring->stream, ring->ring) = *ring;
            ring->runs.items = NULL;
        }
    }
    ledger_free(ledger);
    *ledger = kept;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->rings.count; i++)
        free(ledger->rings.items[i].runs.items);
    free(ledger->rings.items);
    intern_free(&ledger->index);
    *ledger = (struct ledger){0};
}
