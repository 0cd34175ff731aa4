/*
 * Holds a pattern in the widest SVE registers while a handler of its own keeps overwriting them.
 * At that width their record does not fit in a signal's context, and lies beyond it.
 */
#include "hazards/scenario.h"

#include <stdint.h>
#include <sys/prctl.h>
#include <sys/time.h>

#define VECTOR_BYTES_MAX 256

static volatile sig_atomic_t handled, handled_with_extra, handled_elsewhere;
static const char *stack_top;

static void overwrite(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    __asm__ volatile(".arch_extension sve\n dup z20.b, #0" : : : "v20");
    const struct _aarch64_ctx *record = (void *)((ucontext_t *)context)->uc_mcontext.__reserved;
    while (record->size && record->magic != EXTRA_MAGIC)
        record = (const void *)((const char *)record + record->size);
    if (record->size) {
        size_t distance = ((const struct extra_context *)record)->datap - (uintptr_t)context;
        handled_with_extra += distance < sizeof(ucontext_t);
    }
    handled_elsewhere += (size_t)(stack_top - (const char *)context) > 1 << 20;
    handled++;
}

static NAMED bool holds_pattern(void)
{
    unsigned char bytes[VECTOR_BYTES_MAX] = {0};
    long count = 200000;
    __asm__ volatile(".arch_extension sve\n index z20.b, #0, #1\n"
                     "1: subs %0, %0, #1\n b.ne 1b\n str z20, [%1]"
                     : "+r"(count)
                     : "r"(bytes)
                     : "v20", "cc", "memory");
    for (int index = 0; index < VECTOR_BYTES_MAX; index++)
        if (bytes[index] != index)
            return false;
    return true;
}

/* SA_ONSTACK with no signal stack: the kernel builds the frame on libprof's, which then moves it.
 */
PLAY(wide_vectors)
{
    CHECK(prctl(PR_SVE_SET_VL, VECTOR_BYTES_MAX) == VECTOR_BYTES_MAX);
    stack_top = __builtin_frame_address(0);
    struct sigaction action = {.sa_sigaction = overwrite, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, NULL);
    double start = thread_seconds();
    while (handled < 100)
        CHECK(holds_pattern());
    measured("wide_vectors", thread_seconds() - start);
    CHECK(handled_with_extra > 50 && !handled_elsewhere);
}

SCENARIOS(SCENARIO(wide_vectors))
