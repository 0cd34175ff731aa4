#include "libprof/signal/threads/thread.h"

#include "libprof/signal/os/machine.h"

#define WORD_BITS 64

__thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

static _Atomic uint64_t claimed[THREAD_COUNT_MAX / WORD_BITS];
_Atomic uint32_t thread_slot_limit;

/* The pointers lie here and not in the slots, so that searching them touches few pages. */
static struct {
    struct thread *_Atomic slot;
    _Atomic uintptr_t thread_pointer;
} table[THREAD_COUNT_MAX];

const struct anchor_column thread_slot_column = {&table[0].slot, sizeof *table};

/* The lowest free index, so that few slots are ever touched; or THREAD_COUNT_MAX. */
static uint32_t claim_index(void)
{
    for (uint32_t word = 0; word < THREAD_COUNT_MAX / WORD_BITS; word++) {
        uint64_t bits = claimed[word];
        while (~bits) {
            unsigned bit = __builtin_ctzll(~bits);
            if (atomic_compare_exchange_weak(&claimed[word], &bits, bits | UINT64_C(1) << bit))
                return word * WORD_BITS + bit;
        }
    }
    return THREAD_COUNT_MAX;
}

static void release_index(uint32_t index)
{
    claimed[index / WORD_BITS] &= ~(UINT64_C(1) << index % WORD_BITS);
}

/* A guard page, the signal stack and the struct. */
static struct thread *map_slot(uint32_t index)
{
    size_t below = machine.page_size + SIGNAL_STACK_SIZE;
    long memory = kernel_map(NULL, below + sizeof(struct thread), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory < 0) {
        run_note_obstacle(OBSTACLE_NO_MEMORY, -memory);
        release_index(index);
        return NULL;
    }
    KERNEL(mprotect, memory, machine.page_size, (long)PROT_NONE);
    struct thread *thread = (struct thread *)(memory + below);
    thread->index = index;
    table[index].slot = thread;
    uint32_t limit = thread_slot_limit;
    while (limit <= index && !atomic_compare_exchange_weak(&thread_slot_limit, &limit, index + 1))
        continue;
    return thread;
}

struct thread *thread_claim(void)
{
    uint32_t index = claim_index();
    if (index == THREAD_COUNT_MAX)
        return NULL;
    return table[index].slot ? table[index].slot : map_slot(index);
}

void thread_unclaim(struct thread *thread)
{
    thread->view.spared = false;
    release_index(thread->index);
}

void thread_make_current(struct thread *thread)
{
    current_thread = thread;
    table[thread->index].thread_pointer = thread_pointer_read(machine.reads_thread_pointer);
}

void thread_release(struct thread *thread)
{
    table[thread->index].thread_pointer = 0;
    thread->tid = 0;
    thread->adopted = false;
    thread->entered = false;
    thread->in_section = false;
    thread->missed_scans = 0;
    thread->call.name = NULL;
    thread->call.mask = NULL;
    thread->monitor_wait = NULL;
    thread->pacing = (struct pacing){0};
    thread->naming = (struct naming){0};
    memset(&thread->identity, 0, offsetof(struct identity, labels));
    unwinder_reset(&thread->unwinder);
    thread_unclaim(thread);
}

NO_THREAD_STORAGE uintptr_t thread_pointer_of(uint32_t index)
{
    return index < THREAD_COUNT_MAX ? table[index].thread_pointer : 0;
}

NO_THREAD_STORAGE bool thread_pointer_is_known(uintptr_t pointer)
{
    for (uint32_t index = 0; pointer && index < thread_slot_limit; index++) {
        if (table[index].thread_pointer == pointer)
            return true;
    }
    return false;
}

NO_THREAD_STORAGE struct thread *thread_here(void)
{
    if (!thread_pointer_is_known(thread_pointer_read(machine.reads_thread_pointer)))
        return NULL;
    /* Volatile, so that the compiler cannot read it ahead of the test. */
    return *(struct thread *volatile *)&current_thread;
}

NO_THREAD_STORAGE struct thread *thread_from(uint32_t index)
{
    for (; index < thread_slot_limit; index++) {
        if (table[index].slot)
            return table[index].slot;
    }
    return NULL;
}

void threads_visit(void (*action)(struct thread *), int64_t deadline)
{
    FOR_EACH_SLOT (thread) {
        if (lock_by(&thread->locked, deadline)) {
            action(thread);
            unlock(&thread->locked);
        }
    }
}

void threads_forget_others(void)
{
    /* Their memory is left as it is, since touching it would copy it. */
    memset(table, 0, thread_slot_limit * sizeof *table);
    memset(claimed, 0, (thread_slot_limit + WORD_BITS - 1) / WORD_BITS * sizeof *claimed);
    thread_slot_limit = 0;
    struct thread *self = current_thread;
    if (self) {
        self->index = claim_index();
        table[self->index].slot = self;
        thread_slot_limit = self->index + 1;
        thread_make_current(self);
    }
}
