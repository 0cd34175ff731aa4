/* Builds a deep stack, of functions that differ as a real program's do, and works at its end. */
#ifndef TESTS_BENCH_DESCEND_H
#define TESTS_BENCH_DESCEND_H

struct descent;
typedef void descent_step(const struct descent *descent, int frames);

struct descent {
    descent_step *const *steps; /* taken in turn */
    int step_count;
    void (*work)(void);
};

static inline __attribute__((always_inline)) void descend(const struct descent *descent, int frames)
{
    if (frames > 0)
        descent->steps[frames % descent->step_count](descent, frames - 1);
    else
        descent->work();
}

#define DEFINE_STEP(name, frame_size)                                                              \
    void name(const struct descent *descent, int frames)                                           \
    {                                                                                              \
        char locals[frame_size];                                                                   \
        descend(descent, frames);                                                                  \
        __asm__ volatile("" : : "m"(locals));                                                      \
    }

/* Those of libc's start, main and the work itself. */
#define FRAMES_BESIDE_STEPS 5

#ifdef STEP_LIBRARY
DEFINE_STEP(step, 64)
#else
#define EACH_STEP(X)            X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)
#define DEFINE_NUMBERED(number) static DEFINE_STEP(step_##number, 16 * (number))
#define LIST_NUMBERED(number)   step_##number,
EACH_STEP(DEFINE_NUMBERED)
static descent_step *const own_steps[] = {EACH_STEP(LIST_NUMBERED)};
#define OWN_STEP_COUNT          ((int)(sizeof own_steps / sizeof *own_steps))
#endif

#endif
