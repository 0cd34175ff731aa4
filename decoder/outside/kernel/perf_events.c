#include "decoder/outside/kernel/perf_events.h"

#include "decoder/outside/kernel/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define RING_SIZE_MAX    (8u << 20)
#define RING_SIZE_FAIR   (1u << 20) /* no ring is made smaller to stay within the total */
#define RING_SIZE_MIN    (128u << 10)
#define RINGS_TOTAL      (16u << 20)
#define COPY_SIZE_MAX    (32u << 10)
#define COPY_SIZE_MIN    (10u << 10) /* one buffer of 8 KiB on the stack is common */
#define RING_SHOULD_LAST (60 * NS_PER_MS)
#define FORMAT_LOST      (1u << 4) /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */
#define RECORD_BYTES_MAX UINT16_MAX

static int open_event(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
    attributes->size = sizeof *attributes;
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->exclude_hv = true;
    attributes->use_clockid = true;
    attributes->clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool can_open(struct perf_event_attr attributes)
{
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.disabled = true;
    int event = open_event(&attributes, 0, -1);
    return event >= 0 && !close(event);
}

static void close_rings(struct perf_events *events)
{
    for (size_t i = 0; i < events->rings.count; i++) {
        munmap(events->rings.items[i].control, getpagesize() + events->ring_size);
        close(events->ring_owners.items[i].fd);
    }
    events->rings.count = events->ring_owners.count = 0;
}

/* An idle event of our own holds the ring, so that it outlasts any thread that is sampled. */
static int open_ring(struct perf_events *events, int cpu)
{
    struct perf_event_attr idle = {.config = PERF_COUNT_SW_DUMMY,
                                   .disabled = true,
                                   .exclude_kernel = true,
                                   .watermark = true,
                                   .wakeup_watermark = events->ring_size / 8};
    int owner = open_event(&idle, getpid(), cpu);
    if (owner < 0)
        return errno == ENODEV ? 0 : errno; /* the CPU is offline */
    void *memory =
        mmap(NULL, getpagesize() + events->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    if (memory == MAP_FAILED) {
        close(owner);
        return ENOMEM;
    }
    ARRAY_PUSH(&events->rings, ((struct perf_ring){.cpu = cpu, .control = memory}));
    ARRAY_PUSH(&events->ring_owners, ((struct pollfd){.fd = owner, .events = POLLIN}));
    return 0;
}

/* Rings are locked memory, of which an ordinary user has little: they shrink until they fit. */
static int open_rings(struct perf_events *events)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), error = ENOMEM;
    size_t size = RING_SIZE_MAX;
    while (size > RING_SIZE_FAIR && size * cpus > RINGS_TOTAL)
        size /= 2;
    for (; error == ENOMEM && size >= RING_SIZE_MIN; size /= 2) {
        events->ring_size = size;
        error = 0;
        for (int cpu = 0; cpu < cpus && !error; cpu++)
            error = open_ring(events, cpu);
        if (error)
            close_rings(events);
    }
    return error || events->rings.count ? error : ENODEV;
}

int perf_events_open(struct perf_events *events)
{
    if (events->rings.count)
        return 0;
    int error = open_rings(events);
    if (error)
        return error;
    events->sees_kernel = can_open((struct perf_event_attr){0});
    events->counts_losses =
        can_open((struct perf_event_attr){.exclude_kernel = true, .read_format = FORMAT_LOST});
    /* A sample takes its whole copy size in the ring, however little of that the stack fills. */
    int64_t room = (int64_t)events->ring_size * events->period / RING_SHOULD_LAST;
    events->copy_size = clamp(room, COPY_SIZE_MIN, COPY_SIZE_MAX) & -WORD_SIZE;
    return 0;
}

static struct perf_event_attr sampling_attributes(const struct perf_events *events, pid_t tid,
                                                  enum perf_start start)
{
    return (struct perf_event_attr){
        .config = tid == EVERY_THREAD ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = events->period,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTER_MASK,
        .sample_stack_user = events->copy_size,
        .read_format = events->counts_losses ? FORMAT_LOST : 0,
        .disabled = true,
        .enable_on_exec = start == PERF_START_AT_EXEC,
        .inherit = tid != EVERY_THREAD,
        .exclude_kernel = !events->sees_kernel,
        .exclude_callchain_kernel = !events->sees_kernel,
        .exclude_idle = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .sample_id_all = true,
    };
}

static void enable_from(const struct perf_events *events, size_t first, bool enabled)
{
    for (size_t i = first; i < events->descriptors.count; i++)
        ioctl(events->descriptors.items[i],
              enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* The kernel lets an inherited event write to a ring only if the event is tied to one CPU. */
int perf_events_attach(struct perf_events *events, pid_t tid, enum perf_start start)
{
    struct perf_event_attr attributes = sampling_attributes(events, tid, start);
    size_t first = events->descriptors.count;
    for (size_t i = 0; i < events->rings.count; i++) {
        uint64_t id;
        int event = open_event(&attributes, tid, events->rings.items[i].cpu);
        if (event < 0 && errno == ENODEV)
            continue;
        if (event >= 0)
            ARRAY_PUSH(&events->descriptors, event);
        if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, events->ring_owners.items[i].fd) ||
            ioctl(event, PERF_EVENT_IOC_ID, &id)) {
            int error = errno;
            while (events->descriptors.count > first)
                close(events->descriptors.items[--events->descriptors.count]);
            return error;
        }
        intern(&events->ids, &id, sizeof id);
        ARRAY_PUSH(&events->origins, tid);
    }
    if (start == PERF_START_NOW)
        enable_from(events, first, true);
    return 0;
}

void perf_events_enable(const struct perf_events *events, bool enabled)
{
    enable_from(events, 0, enabled);
}

bool perf_events_wait(struct perf_events *events, int64_t time, int stop)
{
    ARRAY_PUSH(&events->ring_owners, ((struct pollfd){.fd = stop, .events = POLLIN}));
    struct timespec left = timespec_of(MAX(time - monotonic_now(), 0));
    ppoll(events->ring_owners.items, events->ring_owners.count, &left, NULL);
    return !events->ring_owners.items[--events->ring_owners.count].revents;
}

/* Markers in the chain say whose addresses follow. */
static void take_chains(struct cursor *fields, struct perf_sample *sample)
{
    struct bytes bytes = cursor_take(fields, cursor_fixed(fields, 8) * sizeof(uint64_t));
    const uint64_t *entries = (const void *)bytes.data;
    struct call_chain *chain = NULL;
    for (size_t i = 0; i < bytes.size / sizeof *entries; i++) {
        if (entries[i] >= (uint64_t)PERF_CONTEXT_MAX) {
            chain = entries[i] == (uint64_t)PERF_CONTEXT_KERNEL ? &sample->kernel
                    : entries[i] == (uint64_t)PERF_CONTEXT_USER ? &sample->user_chain
                                                                : NULL;
            if (chain)
                *chain = (struct call_chain){entries + i + 1, 0};
        } else if (chain) {
            chain->count++;
        }
    }
}

static void take_sample(struct cursor *fields, unsigned misc, struct perf_sample *sample)
{
    static const uint8_t numbers[] = {PERF_REGISTER_NUMBERS};
    *sample = (struct perf_sample){.in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
                                                PERF_RECORD_MISC_USER};
    take_chains(fields, sample);
    uint64_t abi = cursor_fixed(fields, 8);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sample->registers.value[numbers[i]] = cursor_fixed(fields, 8);
    sample->registers.known = REGISTERS_ALL;
    struct bytes room = cursor_take(fields, cursor_fixed(fields, 8));
    uint64_t filled = room.size && abi == PERF_SAMPLE_REGS_ABI_64 ? cursor_fixed(fields, 8) : 0;
    sample->stack_room = room.size;
    sample->stack =
        (struct view){sample->registers.value[REGISTER_SP], MIN(filled, room.size), room.data};
}

static void take_mapping(struct cursor *fields, struct mapping *mapping)
{
    cursor_take(fields, 2 * sizeof(uint32_t)); /* the pid and the tid */
    mapping->start = cursor_fixed(fields, 8);
    mapping->end = mapping->start + cursor_fixed(fields, 8);
    mapping->offset = cursor_fixed(fields, 8);
    unsigned major = cursor_fixed(fields, 4);
    mapping->device = makedev(major, cursor_fixed(fields, 4));
    mapping->inode = cursor_fixed(fields, 8);
    cursor_take(fields, 16); /* the inode's generation, the protection and the flags */
    mapping->path = (const char *)fields->at;
}

/* False for a kind of record that is of no interest. */
static bool take_fields(const struct perf_event_header *header, struct perf_record *record)
{
    struct cursor fields = cursor_over(bytes_of(header + 1, header->size - sizeof *header));
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        record->kind = PERF_SAMPLED;
        cursor_take(&fields, sizeof(struct record_source));
        take_sample(&fields, header->misc, &record->sample);
        break;
    case PERF_RECORD_MMAP2:
        record->kind = PERF_MAPPED;
        take_mapping(&fields, &record->mapping);
        break;
    case PERF_RECORD_COMM:
        record->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? PERF_EXECUTED : PERF_RENAMED;
        record->subject.pid = (pid_t)cursor_fixed(&fields, 4);
        record->subject.tid = (pid_t)cursor_fixed(&fields, 4);
        record->subject.name = (const char *)fields.at;
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->kind = header->type == PERF_RECORD_FORK ? PERF_FORKED : PERF_EXITED;
        record->subject.pid = (pid_t)cursor_fixed(&fields, 8); /* the parent's is the upper half */
        record->subject.tid = (pid_t)cursor_fixed(&fields, 8);
        break;
    case PERF_RECORD_LOST:
        record->kind = PERF_DROPPED;
        cursor_take(&fields, sizeof(uint64_t));
        record->dropped = cursor_fixed(&fields, 8);
        break;
    default:
        return false;
    }
    return !fields.failed;
}

static const uint8_t *ring_at(const struct perf_events *events, const struct perf_ring *ring,
                              uint64_t offset)
{
    return (const uint8_t *)ring->control + ring->control->data_offset + offset % events->ring_size;
}

static void ring_copy(const struct perf_events *events, const struct perf_ring *ring,
                      uint64_t offset, void *copy, size_t size)
{
    size_t first = MIN(size, events->ring_size - offset % events->ring_size);
    memcpy(copy, ring_at(events, ring, offset), first);
    memcpy((uint8_t *)copy + first, ring_at(events, ring, 0), size - first);
}

/* A header is aligned to its own size, so it never wraps around the end. */
static const struct perf_event_header *next_header(const struct perf_events *events,
                                                   const struct perf_ring *ring)
{
    return (const void *)ring_at(events, ring, ring->tail);
}

/* Its time is NEVER if the ring is empty. */
static struct record_source next_source(const struct perf_events *events,
                                        const struct perf_ring *ring)
{
    struct record_source source = {.time = NEVER};
    if (ring->tail != ring->head) {
        const struct perf_event_header *header = next_header(events, ring);
        size_t at =
            header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof source;
        ring_copy(events, ring, ring->tail + at, &source, sizeof source);
    }
    return source;
}

static bool read_record(const struct perf_events *events, const struct perf_ring *ring,
                        struct record_source source, struct perf_record *record)
{
    static uint64_t unwrapped[RECORD_BYTES_MAX / sizeof(uint64_t) + 1];
    const struct perf_event_header *header = next_header(events, ring);
    if (ring->tail % events->ring_size + header->size > events->ring_size) {
        ring_copy(events, ring, ring->tail, unwrapped, header->size);
        header = (const void *)unwrapped;
    }
    uint32_t number = intern_find(&events->ids, &source.id, sizeof source.id);
    record->time = (int64_t)source.time;
    record->pid = (pid_t)source.pid;
    record->tid = (pid_t)source.tid;
    record->origin = number == INTERN_ABSENT ? 0 : events->origins.items[number];
    return take_fields(header, record);
}

/*
 * `time` was read before the heads. A record can depend on one from another CPU, as a sample does
 * on the mapping of its code. If the first is no later than `time`, the second is sure to be before
 * its ring's head.
 */
void perf_events_drain(struct perf_events *events, int64_t time,
                       void (*receive)(void *context, const struct perf_record *record),
                       void *context)
{
    size_t count = events->rings.count;
    struct perf_ring *rings = events->rings.items;
    for (size_t i = 0; i < count; i++) {
        /* Pairs with the kernel's store, after it has written the records. */
        rings[i].head = __atomic_load_n(&rings[i].control->data_head, __ATOMIC_ACQUIRE);
        rings[i].next = next_source(events, &rings[i]);
    }
    while (count) {
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = rings[i].next.time < rings[first].next.time ? i : first;
        if ((int64_t)rings[first].next.time > time)
            break;
        struct perf_ring *ring = &rings[first];
        struct perf_record record;
        if (read_record(events, ring, rings[first].next, &record))
            receive(context, &record);
        ring->tail += next_header(events, ring)->size;
        /* Pairs with the kernel's load, before it writes over the record. */
        __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
        rings[first].next = next_source(events, ring);
    }
}

struct perf_totals perf_events_totals(const struct perf_events *events)
{
    struct perf_totals totals = {0};
    for (size_t i = 0; i < events->descriptors.count; i++) {
        struct perf_totals own = {0}; /* laid out as the kernel writes it */
        if (read(events->descriptors.items[i], &own, sizeof own) > 0) {
            totals.cpu_time += own.cpu_time;
            totals.dropped += own.dropped;
        }
    }
    return totals;
}

void perf_events_close(struct perf_events *events)
{
    for (size_t i = 0; i < events->descriptors.count; i++)
        close(events->descriptors.items[i]);
    close_rings(events);
    free(events->descriptors.items);
    free(events->rings.items);
    free(events->ring_owners.items);
    free(events->origins.items);
    intern_free(&events->ids);
    *events = (struct perf_events){.period = events->period, .sees_kernel = events->sees_kernel};
}
