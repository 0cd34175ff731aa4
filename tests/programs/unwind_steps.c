/*
 * unwind_steps [no-tables | sp-and-pc]: single-steps through many kinds of frame, and at every
 * instruction compares the unwinder's stack with glibc's backtrace. The argument keeps from the
 * unwinder the CFI of the program and of libc, or most registers. It is linked with the unwinder.
 */
#include "libprof/signal/modules/permanent.h"
#include "libprof/signal/stack/unwind.h"
#include "stepping.h"
#include "unwind/eh_frame.h"
#include "unwind/lost_link.h"

#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#define NOINLINE  __attribute__((noinline))
#define DEPTH_MAX 128

static __thread struct unwinder unwinder;
static struct stack_trace trace;
static volatile bool is_stepping;
static bool has_only_sp_and_pc;
static void *found_link; /* it may follow another of the same function's calls to the leaf */
static volatile long sink;
static long steps, differing, incomplete, deepest;

static bool is_at(uint64_t frame, uintptr_t address)
{
    struct module_span span = module_find(address, false, &unwinder.module_scratch);
    /* A caller's frame is a byte before its return address, unless it was interrupted. */
    return frame_id(frame) == span.id && address - span.start - frame_offset(frame) <= 1;
}

static bool agrees_with_backtrace(const void *trampoline)
{
    static void *callers[DEPTH_MAX];
    static uint32_t caller_count;
    void *expected[DEPTH_MAX + 1];
    uint32_t count = backtrace(expected, DEPTH_MAX), first = 0;
    while (first < count && expected[first++] != trampoline)
        continue;
    /* Arm's PLT has no CFI. The callers there are x30 and those of the step before. */
    if (HAS_LINK_REGISTER && count - first == 1) {
        void *link = (void *)address_unsigned(unwinder.request.registers.value[REGISTER_LINK]);
        if (link != callers[0])
            expected[count++] = link;
        memcpy(expected + count, callers, caller_count * sizeof *callers);
        count += caller_count;
    }
    caller_count = count - first - 1;
    memcpy(callers, expected + first + 1, caller_count * sizeof *callers);

    if (found_link && _Unwind_FindEnclosingFunction(found_link) ==
                          _Unwind_FindEnclosingFunction(expected[first + 1]))
        expected[first + 1] = found_link;
    bool agrees =
        trace.end == WALK_COMPLETE ? count - first == trace.depth : count - first >= trace.depth;
    for (uint32_t index = 0; agrees && index < trace.depth; index++)
        agrees = is_at(trace.frames[index], (uintptr_t)expected[first + index]);
    if (!agrees)
        backtrace_symbols_fd(expected + first, 1, STDERR_FILENO);
    return agrees;
}

static void walk_from_sp_and_pc(void)
{
    struct walk_request request = unwinder.request;
    request.registers = (struct registers){.known = REGISTERS_OF_FRAME};
    request.registers.value[REGISTER_SP] = unwinder.request.registers.value[REGISTER_SP];
    request.registers.value[REGISTER_PC] = unwinder.request.registers.value[REGISTER_PC];
    found_link = (void *)walk_stack_finding_link(&unwinder.walker, &request, &trace);
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    stepping_arrive(context);
    unwind_signal(&unwinder, context, DEPTH_MAX, &trace);
    if (has_only_sp_and_pc) {
        walk_from_sp_and_pc();
    }
    steps++;
    incomplete += trace.end != WALK_COMPLETE;
    differing += !agrees_with_backtrace(__builtin_return_address(0));
    deepest = trace.depth > deepest ? trace.depth : deepest;
    if (is_stepping)
        stepping_go_on(context);
}

static void start_stepping(void)
{
    is_stepping = true;
    __asm__ volatile(STEPPING_FIRST_TRAP);
}

NOINLINE static void touch(volatile void *memory)
{
    sink += (long)memory;
}

NOINLINE static long recurse(int depth)
{
    long result = depth ? recurse(depth - 1) : 0;
    touch(&result);
    return result;
}

NOINLINE static void with_alloca(size_t size)
{
    touch(alloca(size));
    sink += recurse(2);
}

/* With both, gcc keeps the CFA in an expression and clang takes a base register. */
NOINLINE static void realigned_with_alloca(size_t size, ...)
{
    _Alignas(256) char aligned[256];
    touch(aligned);
    touch(alloca(size));
    with_alloca(size);
    touch(aligned);
}

NOINLINE static void with_large_frame(void)
{
    char buffer[100000];
    touch(buffer);
    sink += recurse(1);
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Through the PLT, the loader's lazy binding, a callback from libc and the vDSO. */
NOINLINE static void through_libraries(void)
{
    int numbers[] = {5, 3, 8, 1};
    char text[32];
    struct timespec now;
    qsort(numbers, 4, sizeof *numbers, compare);
    sink += snprintf(text, sizeof text, "%d %s", numbers[0], "and so on");
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
}

static void in_handler(int number)
{
    start_stepping();
    realigned_with_alloca(number);
}

static void *exercise(void *unused)
{
    static char alternate[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    start_stepping();
    sink += recurse(20);
    realigned_with_alloca(sink % 64 + 1);
    with_large_frame();
    through_libraries();
    raise(SIGUSR1);
    raise(SIGUSR2);
    is_stepping = false;
    return unused;
}

static void hide_tables(enum permanent_kind module)
{
    static const struct search_row beyond_all_code = {INT32_MAX, 0};
    struct image *image = &permanent.images[module];
    image->search_table =
        (struct view){image->start, sizeof beyond_all_code, (const uint8_t *)&beyond_all_code};
}

int main(int argc, char **argv)
{
    void *first_use_loads_libgcc[1];
    backtrace(first_use_loads_libgcc, 1);
    modules_init();
    has_only_sp_and_pc = argc > 1 && !strcmp(argv[1], "sp-and-pc");
    if (argc > 1 && !strcmp(argv[1], "no-tables")) {
        hide_tables(PERMANENT_PROGRAM);
        hide_tables(PERMANENT_LIBC);
    }
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    exercise(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, exercise, NULL);
    pthread_join(thread, NULL);
    printf("{\"steps\": %ld, \"differing\": %ld, \"incomplete\": %ld, \"deepest\": %ld}\n", steps,
           differing, incomplete, deepest);
}
