#include "libprof/signal/output/sharing.h"

#include "libprof/signal/os/descriptor.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/machine.h"
#include "libprof/signal/run/rate.h"
#include "libprof/signal/run/run.h"

#include <fcntl.h>
#include <sys/resource.h>

static struct {
    struct descriptor memfd;
    struct shared_header *_Atomic header;
    uint32_t slot_count;
    uint32_t generation; /* counts memfds */
} sharing;

static long map_for_this_process(void *fixed_address, size_t size, int fd, uint64_t offset)
{
    long flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | //
                 (fixed_address ? MAP_FIXED : 0);
    long address = kernel_map(fixed_address, size, PROT_READ | PROT_WRITE, flags, fd, offset);
    if (address >= 0)
        KERNEL(madvise, address, size, MADV_DONTFORK);
    return address;
}

/* Where pages are larger than the header, a slot begins in the middle of one. */
long ring_slot_map(int fd, uint64_t offset)
{
    size_t before = offset % machine.page_size;
    long address = map_for_this_process(NULL, before + RING_SLOT_SIZE, fd, offset - before);
    return address < 0 ? address : address + (long)before;
}

void ring_slot_unmap(void *slot)
{
    size_t before = (uintptr_t)slot % machine.page_size;
    KERNEL(munmap, (uint8_t *)slot - before, before + RING_SLOT_SIZE);
}

void ring_slot_discard(uint8_t *start, size_t size)
{
    uintptr_t first = ((uintptr_t)start + machine.page_size - 1) & -machine.page_size;
    uintptr_t end = ((uintptr_t)start + size) & -machine.page_size;
    /* The first works only on shared memory, and the second frees only private memory. */
    if (first < end && KERNEL(madvise, first, end - first, MADV_REMOVE))
        KERNEL(madvise, first, end - first, MADV_DONTNEED);
}

/* A memfd counts as a file, and growing one past the limit on file size raises SIGXFSZ. */
static uint32_t slots_allowed(void)
{
    struct rlimit limit = {0, 0};
    KERNEL(getrlimit, RLIMIT_FSIZE, &limit);
    if (limit.rlim_cur < SHARED_HEADER_SIZE)
        return 0;
    return SMALLER((limit.rlim_cur - SHARED_HEADER_SIZE) / RING_SLOT_SIZE, RINGS_MAX);
}

static int create(void)
{
    sharing.slot_count = slots_allowed();
    if (!sharing.slot_count)
        return -EFBIG;
    long result = KERNEL(memfd_create, "libprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if ((result = descriptor_keep(&sharing.memfd, result)))
        return result;
    int fd = sharing.memfd.number;
    if ((result = KERNEL(ftruncate, fd, shared_slot_offset(RING_SLOT_SIZE, sharing.slot_count))) ||
        (result = KERNEL(fcntl, fd, F_ADD_SEALS, (long)F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)))
        return result;
    /* A second header takes the first one's address, where other threads may be writing. */
    if ((result = map_for_this_process(sharing.header, SHARED_HEADER_SIZE, fd, 0)) < 0)
        return result;
    sharing.header = (struct shared_header *)result;
    sharing.generation++;
    rate_put_requests(sharing_requests());
    sharing_publish_counters();
    return 0;
}

int sharing_offer(struct hello *hello)
{
    int result = descriptor_intact(&sharing.memfd) ? 0 : create();
    if (result) {
        run_note_obstacle(OBSTACLE_NO_MEMFD, -result);
        descriptor_close(&sharing.memfd);
        sharing.slot_count = 0;
    }
    struct shared_requests *requests = sharing_requests();
    if (requests)
        requests->block_version = 0;
    *hello = (struct hello){RING_SLOT_SIZE, sharing.slot_count};
    return result ? -1 : sharing.memfd.number;
}

bool sharing_lost(void)
{
    return sharing.memfd.held && !descriptor_intact(&sharing.memfd);
}

void sharing_admit(struct ring *ring, uint32_t index, uint32_t *generation)
{
    if (*generation == sharing.generation || index >= sharing.slot_count)
        return;
    long address = ring_slot_map(sharing.memfd.number, shared_slot_offset(RING_SLOT_SIZE, index));
    if (address < 0)
        return;
    /* Checked after mapping and before writing, so that no file of the program's can be hurt. */
    void *slot = (void *)address, *unwanted = slot;
    if (descriptor_intact(&sharing.memfd)) {
        unwanted = ring->control;
        ring_move(ring, slot);
        *generation = sharing.generation;
        if (sharing.header->slots_used <= index)
            sharing.header->slots_used = index + 1;
    }
    ring_slot_unmap(unwanted);
}

void sharing_publish_counters(void)
{
    struct shared_header *header = sharing.header;
    for (size_t i = 0; header && i < COUNTER_COUNT; i++)
        header->counters[i] = run_counter(i);
}

struct shared_requests *sharing_requests(void)
{
    uint8_t *header = (uint8_t *)sharing.header;
    return header ? (struct shared_requests *)(header + SHARED_REQUESTS_OFFSET) : NULL;
}

uint32_t sharing_block_version(void)
{
    const struct shared_requests *requests = sharing_requests();
    return requests ? requests->block_version : 0;
}

void sharing_inherit_requests(void)
{
    struct shared_requests requests = {0};
    if (descriptor_intact(&sharing.memfd))
        KERNEL(pread64, sharing.memfd.number, &requests, sizeof requests,
               (long)SHARED_REQUESTS_OFFSET);
    rate_take_requests(&requests);
}

void sharing_close(bool mapped)
{
    if (mapped && sharing.header)
        KERNEL(munmap, sharing.header, (size_t)SHARED_HEADER_SIZE);
    sharing.header = NULL;
    sharing.slot_count = 0;
    descriptor_close(&sharing.memfd);
}
