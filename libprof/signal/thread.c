#include "libprof/signal/thread.h"

/* More than the handler's deepest chain of calls, which a test measures. */
#define HANDLER_STACK_NEED (4u << 10)

#define WORD_BITS 64

__thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

static _Atomic uint64_t claimed[THREAD_COUNT_MAX / WORD_BITS];
static _Atomic uint32_t slot_limit;
static struct thread *_Atomic slots[THREAD_COUNT_MAX];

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
    size_t below = sampler.page_size + SIGNAL_STACK_SIZE;
    uint8_t *memory = kernel_map(NULL, below + sizeof(struct thread), PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (!memory) {
        run_refused(REFUSED_MEMORY, errno);
        release_index(index);
        return NULL;
    }
    KERNEL(mprotect, memory, sampler.page_size, (long)PROT_NONE);
    struct thread *thread = (struct thread *)(memory + below);
    thread->index = index;
    slots[index] = thread;
    uint32_t limit = slot_limit;
    while (limit <= index && !atomic_compare_exchange_weak(&slot_limit, &limit, index + 1))
        continue;
    return thread;
}

struct thread *thread_claim(void)
{
    uint32_t index = claim_index();
    if (index == THREAD_COUNT_MAX)
        return NULL;
    return slots[index] ? slots[index] : map_slot(index);
}

void thread_unclaim(struct thread *thread)
{
    release_index(thread->index);
}

void thread_release(struct thread *thread)
{
    thread->tid = 0;
    thread->adopted = false;
    thread->entered = false;
    thread->missed_scans = 0;
    thread->walk_times[0] = 0;
    identity_reset(&thread->identity);
    unwinder_reset(&thread->unwinder);
    release_index(thread->index);
}

struct thread *thread_from(uint32_t index)
{
    for (; index < slot_limit; index++) {
        if (slots[index])
            return slots[index];
    }
    return NULL;
}

void threads_forget_others(void)
{
    /* Their memory is left as it is, since touching it would copy it. */
    for (uint32_t index = 0; index < slot_limit; index++)
        slots[index] = NULL;
    memset(claimed, 0, sizeof claimed);
    slot_limit = 0;
    if (current_thread) {
        current_thread->index = claim_index();
        slots[0] = current_thread;
        slot_limit = 1;
    }
}

void thread_start_clocks(struct thread *thread, bool newborn)
{
    if (!sampler.running || !thread->tid)
        return;
    cpu_clock_start(thread, newborn);
    /* Another thread may be in a wait that began unshielded. It starts its own, when it runs. */
    if (sampler.settings.wall && (thread == current_thread || !sampler.interposing))
        wall_clock_start(thread);
}

void thread_stop_clocks(struct thread *thread)
{
    wall_clock_stop(thread);
    cpu_clock_settle(thread);
    cpu_clock_stop(thread);
}

stack_t thread_signal_stack(struct thread *thread)
{
    return (stack_t){.ss_sp = (uint8_t *)thread - SIGNAL_STACK_SIZE, .ss_size = SIGNAL_STACK_SIZE};
}

bool signal_stack_unfit(const stack_t *stack)
{
    return stack->ss_flags & SS_DISABLE ||
           stack->ss_size < sampler.signal_frame_size + HANDLER_STACK_NEED;
}
