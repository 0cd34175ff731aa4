/*
 * Puts a thread's Python frames among its native ones. It only reads the interpreter's memory, so
 * like the unwinder it is signal-safe if the address space is, and can read another process.
 *
 * One call of the interpreter's loop runs a *group* of Python frames. Each call leaves a record on
 * the C stack, and that record's address tells which native frame the group belongs to.
 */
#ifndef UNWIND_PYTHON_FRAMES_H
#define UNWIND_PYTHON_FRAMES_H

#include "unwind/python/functions.h"
#include "unwind/python/reader.h"
#include "unwind/walk.h"

/* One thread's scratch space. It starts as all zeros. */
struct python_walker {
    uintptr_t thread_state; /* where it was last found */
    uintptr_t code_type;    /* the address of PyCode_Type, once it has been seen */
    uint32_t module_id;     /* that of the interpreter */
    uint32_t frame_count;
    uint32_t group_count;
    uint32_t call_count;
    struct python_reader reader;
    uint16_t group_ends[STACK_DEPTH_MAX]; /* like the others, innermost first */
    uint16_t calls[STACK_DEPTH_MAX];      /* the index of each call's native frame */
    uint64_t frames[STACK_DEPTH_MAX];
    uint8_t text[2][PYTHON_TEXT_SIZE_MAX];
};

struct python_request {
    struct address_space *space;
    const struct python *python;
    struct python_functions *functions;
    uintptr_t pthread; /* the thread's pthread_t, or 0 if that is not known */
    uint32_t tid;      /* used if `pthread` is 0: the id as the thread's own process knows it */
    uint32_t max_frames;
};

/*
 * The thread must be stopped, and the trace must have `stack_pointers`. Those no longer match the
 * frames afterwards. If the interpreter's state makes no sense at this instant, the trace is left
 * as it is.
 */
void python_add_frames(struct python_walker *walker, const struct python_request *request,
                       struct stack_trace *trace);

#endif
