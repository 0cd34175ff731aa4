/*
 * Drains two rings of perf records. The input is where the rings start, and then records: a byte
 * for the ring and the type, a byte of flags, the number of words, and the words. As the kernel
 * does, this frames each record, ends its text, and keeps each ring in order of time.
 */
#include "decoder/outside/kernel/perf_events.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <sys/param.h>

#define RING_SIZE 4096
#define WORD      sizeof(uint64_t)

struct ring_memory {
    struct perf_event_mmap_page control;
    uint8_t data[RING_SIZE];
};

struct receiver {
    int64_t time;
    uint64_t sum;
};

static void append(struct ring_memory *ring, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ring->data[ring->control.data_head++ % RING_SIZE] = ((const uint8_t *)bytes)[i];
}

static void append_record(struct ring_memory *ring, struct perf_event_header header, uint64_t time,
                          struct bytes fields)
{
    struct record_source source = {1, 1, time, 0};
    header.size = sizeof header + sizeof source + fields.size + WORD;
    if (ring->control.data_head + header.size - ring->control.data_tail > RING_SIZE)
        return;
    append(ring, &header, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE)
        append(ring, &source, sizeof source);
    append(ring, fields.data, fields.size);
    append(ring, &(uint64_t){0}, WORD);
    if (header.type != PERF_RECORD_SAMPLE)
        append(ring, &source, sizeof source);
}

/* Reads all that a record points to, so that the sanitizer sees any part that is out of bounds. */
static void receive(void *context, const struct perf_record *record)
{
    struct receiver *receiver = context;
    assert(record->time > receiver->time && record->pid == 1);
    receiver->time = record->time;
    if (record->kind != PERF_SAMPLED)
        return;
    const struct perf_sample *sample = &record->sample;
    assert(sample->stack.size <= sample->stack_room && sample->stack_room < RING_SIZE);
    for (size_t i = 0; i < sample->stack.size; i++)
        receiver->sum += sample->stack.data[i];
    for (size_t i = 0; i < sample->kernel.count; i++)
        receiver->sum += sample->kernel.addresses[i];
    for (size_t i = 0; i < sample->user_chain.count; i++)
        receiver->sum += sample->user_chain.addresses[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(bytes_of(data, size));
    uint64_t start = cursor_fixed(&input, 2) * WORD, time = 0;
    struct ring_memory *memory[2];
    struct perf_ring rings[2];
    for (size_t i = 0; i < COUNT_OF(rings); i++) {
        memory[i] = allocated(calloc(1, sizeof **memory));
        memory[i]->control.data_offset = offsetof(struct ring_memory, data);
        memory[i]->control.data_head = memory[i]->control.data_tail = start;
        rings[i] = (struct perf_ring){.control = &memory[i]->control, .tail = start};
    }
    while (input.left) {
        uint8_t choice = cursor_fixed(&input, 1), flags = cursor_fixed(&input, 1);
        size_t words = cursor_fixed(&input, 1);
        struct perf_event_header header = {.type = choice % 16, .misc = flags << 8 | flags};
        append_record(memory[choice >> 7], header, ++time,
                      cursor_take(&input, MIN(words, input.left / WORD) * WORD));
    }

    struct perf_events events = {.ring_size = RING_SIZE,
                                 .rings = {.items = rings, .count = COUNT_OF(rings)}};
    struct receiver receiver = {0};
    perf_events_drain(&events, (int64_t)time / 2, receive, &receiver);
    assert(receiver.time <= (int64_t)time / 2);
    perf_events_drain(&events, (int64_t)time, receive, &receiver);
    for (size_t i = 0; i < COUNT_OF(rings); i++) {
        assert(memory[i]->control.data_tail == memory[i]->control.data_head);
        free(memory[i]);
    }
    return 0;
}
