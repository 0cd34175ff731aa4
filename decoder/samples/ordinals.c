#include "decoder/samples/ordinals.h"

#include "common/search.h"

#include <stdlib.h>
#include <sys/param.h>

/* A sample that arrives behind this many later gaps is taken for a duplicate, and stays lost. */
#define RUNS_MAX 1024

struct ring_ordinals *ordinals_ring(struct ordinals *ordinals, uint64_t stream, uint16_t ring)
{
    uint64_t key[] = {stream, ring};
    uint32_t number = intern(&ordinals->index, key, sizeof key);
    if (number == ordinals->rings.count)
        ARRAY_PUSH(&ordinals->rings, ((struct ring_ordinals){.stream = stream, .ring = ring}));
    return &ordinals->rings.items[number];
}

static void join_with_next(struct ring_ordinals *ring, size_t index)
{
    struct ordinal_run *run = &ring->runs.items[index];
    ring->written_off += run[1].first - run->last - 1;
    run->last = run[1].last;
    ring->runs.count--;
    memmove(run + 1, run + 2, (ring->runs.count - index - 1) * sizeof *run);
}

bool ordinals_add(struct ring_ordinals *ring, uint64_t ordinal, struct origin origin)
{
    ring->idle_rounds = 0;
    size_t next = PARTITION_POINT(i, ring->runs.count, ring->runs.items[i].first <= ordinal);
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

void ordinals_add_unstored(struct ring_ordinals *ring, struct ordinal_run lost)
{
    ring->idle_rounds = 0;
    if (ring->has_unstored) {
        lost.first = MIN(lost.first, ring->unstored.first);
        lost.last = MAX(lost.last, ring->unstored.last);
    }
    ring->unstored = lost;
    ring->has_unstored = true;
}

uint64_t ordinals_unstored_before(const struct ring_ordinals *ring)
{
    if (!ring->has_unstored || !ring->runs.count)
        return 0;
    return ring->runs.items[0].first - MIN(ring->runs.items[0].first, ring->unstored.first);
}

uint64_t ordinals_unstored_after(const struct ring_ordinals *ring)
{
    if (!ring->has_unstored)
        return 0;
    if (!ring->runs.count)
        return ring->unstored.last - ring->unstored.first + 1;
    return ring->unstored.last -
           MIN(ring->unstored.last, ring->runs.items[ring->runs.count - 1].last);
}

uint64_t ordinals_missing(const struct ring_ordinals *ring)
{
    uint64_t missing =
        ring->written_off + ordinals_unstored_before(ring) + ordinals_unstored_after(ring);
    for (size_t i = 1; i < ring->runs.count; i++)
        missing += ring->runs.items[i].first - ring->runs.items[i - 1].last - 1;
    return missing;
}

void ordinals_forget_idle(struct ordinals *ordinals, uint32_t rounds)
{
    struct ordinals kept = {0};
    for (size_t i = 0; i < ordinals->rings.count; i++) {
        struct ring_ordinals *ring = &ordinals->rings.items[i];
        if (ring->idle_rounds++ < rounds) {
            *ordinals_ring(&kept, ring->stream, ring->ring) = *ring;
            ring->runs.items = NULL;
        }
    }
    ordinals_free(ordinals);
    *ordinals = kept;
}

void ordinals_free(struct ordinals *ordinals)
{
    for (size_t i = 0; i < ordinals->rings.count; i++)
        free(ordinals->rings.items[i].runs.items);
    free(ordinals->rings.items);
    intern_free(&ordinals->index);
    *ordinals = (struct ordinals){0};
}
