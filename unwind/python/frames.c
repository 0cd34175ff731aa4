#include "unwind/python/frames.h"

#include "common/search.h"
#include "unwind/python/code.h"

/* Bounds the walk of a linked list, which may form a cycle if it is caught in mid-change. */
#define LINKS_MAX 20000

/* From 3.12, a frame with this owner or a later one marks a call of the loop, and runs nothing. */
#define OWNED_BY_C 3

#define THREAD_STATE_SIZE 512 /* at most, up to 3.11 */

#define REFERENCE_TAG_BITS 3 /* from 3.14, in a frame's pointer to its code */

static uintptr_t innermost_frame(struct python_reader *reader, uintptr_t state)
{
    unsigned minor = reader->python->minor;
    return minor == 11 || minor == 12
               ? read_field(reader, read_field(reader, state, THREAD_C_FRAME), C_FRAME_FRAME)
               : read_field(reader, state, THREAD_FRAME);
}

static bool is_threads_state(struct python_reader *reader, const struct python_request *request,
                             const struct stack_trace *trace, uintptr_t state)
{
    if (request->pthread)
        return read_field(reader, state, THREAD_HANDLE) == request->pthread;
    if (request->python->offsets[THREAD_ID])
        return read_field(reader, state, THREAD_ID) == request->tid;
    uintptr_t call = read_field(reader, state, THREAD_C_FRAME);
    return call >= trace->stack_pointers[0] && call < trace->stack_pointers[trace->depth - 1];
}

static bool runs_here(struct python_reader *reader, const struct python_request *request,
                      const struct stack_trace *trace, uintptr_t state)
{
    return is_threads_state(reader, request, trace, state) && innermost_frame(reader, state);
}

/* A thread has a state in each interpreter that it has entered. */
static uintptr_t find_thread_state(struct python_reader *reader,
                                   const struct python_request *request,
                                   const struct stack_trace *trace)
{
    unsigned links = 0;
    uintptr_t interpreter = read_field(reader, request->python->runtime, RUNTIME_INTERPRETERS);
    for (; interpreter && links++ < LINKS_MAX;
         interpreter = read_field(reader, interpreter, INTERPRETER_NEXT)) {
        uintptr_t state = read_field(reader, interpreter, INTERPRETER_THREADS);
        for (; state && links++ < LINKS_MAX; state = read_field(reader, state, THREAD_NEXT)) {
            if (runs_here(reader, request, trace, state))
                return state;
        }
    }
    return 0;
}

static int64_t instruction_index(struct python_reader *reader, uintptr_t frame, uintptr_t code)
{
    const struct python *python = reader->python;
    if (python->minor == 10)
        return (int32_t)read_small_field(reader, frame, FRAME_INSTRUCTION, 4);
    uintptr_t bytecode = code + python->offsets[CODE_BYTECODE];
    if (python->offsets[CODE_COPIES]) {
        /* An array of pointers, after its size. */
        uintptr_t copy = read_small_field(reader, frame, FRAME_COPY, 4);
        bytecode = read_number(reader, read_field(reader, code, CODE_COPIES) + 8 + 8 * copy, 8);
    }
    return (int64_t)(read_field(reader, frame, FRAME_INSTRUCTION) - bytecode) / 2;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

__attribute__((noinline)) static uint64_t describe(struct python_walker *walker,
                                                   struct python_functions *functions,
                                                   uintptr_t code, int64_t instruction)
{
    struct python_reader *reader = &walker->reader;
    struct writer name = writer_over(walker->text[0], PYTHON_TEXT_SIZE_MAX);
    struct writer file = writer_over(walker->text[1], PYTHON_TEXT_SIZE_MAX);
    python_put_text(reader, read_field(reader, code, CODE_FULL_NAME), &name);
    python_put_text(reader, read_field(reader, code, CODE_FILE), &file);
    uint32_t first_line = read_small_field(reader, code, CODE_FIRST_LINE, 4);
    uint32_t line = python_line_at(reader, code, instruction);
    if (reader->failed)
        return 0;
    return frame_make(
        python_function_id(functions, writer_bytes(&name), writer_bytes(&file), first_line), line);
}

/* As a sample has it: the function's id, and the line. 0 for a frame that a traceback would hide.
 */
static uint64_t name_frame(struct python_walker *walker, struct python_functions *functions,
                           uintptr_t frame)
{
    struct python_reader *reader = &walker->reader;
    uintptr_t code = read_field(reader, frame, FRAME_CODE) & ~(uintptr_t)REFERENCE_TAG_BITS;
    uintptr_t type = read_field(reader, code, OBJECT_TYPE);
    if (type != walker->code_type || !type) {
        reader->failed |= !python_is_code(reader, code);
        if (reader->failed)
            return 0;
        walker->code_type = type;
    }
    uintptr_t name = read_field(reader, code, CODE_NAME),
              file = read_field(reader, code, CODE_FILE);
    /* From 3.13, a frame whose name and file are both "__init__" checks what __init__ returns. */
    if (name == file && reader->python->minor >= 13)
        return 0;
    int64_t instruction = instruction_index(reader, frame, code);
    /* Another function can be made at the very addresses of one that was freed. */
    uint64_t hash = mix(mix(mix(code, instruction), file), python_text_hash(reader, name));
    hash = mix(mix(hash, read_field(reader, code, CODE_FULL_NAME)),
               read_field(reader, code, CODE_LINES));
    hash = mix(hash, read_small_field(reader, code, CODE_FIRST_LINE, 4));
    struct recent_frame *recent = &functions->recent[hash % PYTHON_RECENT_FRAMES];
    /* Pairs with the store below: a thread that sees the frame sees its function's record. */
    uint64_t named = atomic_load_explicit(&recent->frame, memory_order_acquire);
    if ((atomic_load_explicit(&recent->check, memory_order_relaxed) ^ named) == hash)
        return named;
    named = describe(walker, functions, code, instruction);
    if (named) {
        atomic_store_explicit(&recent->frame, named, memory_order_release);
        atomic_store_explicit(&recent->check, hash ^ named, memory_order_relaxed);
    }
    return named;
}

/*
 * Notes the index of the native frame that holds a call's record. If the walk ended before that
 * frame, the index is the trace's depth.
 */
static void add_call(struct python_walker *walker, const struct stack_trace *trace,
                     uintptr_t record)
{
    uint32_t above = PARTITION_POINT(i, trace->depth, trace->stack_pointers[i] <= record);
    /* From 3.15 the last record is on the heap. */
    uint32_t index = above && above < trace->depth ? above - 1 : trace->depth;
    /* greenlet puts a record of its own at the root of each of its stacks. */
    uint32_t id = index < trace->depth ? frame_id(trace->frames[index]) : 0;
    bool is_foreign = id && id != walker->module_id && walker->reader.python->minor < 12;
    if (!is_foreign && walker->call_count < STACK_DEPTH_MAX)
        walker->calls[walker->call_count++] = index;
}

/* Up to 3.11 the records are in a list of their own. Its last lies in the thread's state. */
static void collect_calls(struct python_walker *walker, const struct stack_trace *trace)
{
    struct python_reader *reader = &walker->reader;
    uintptr_t state = walker->thread_state, record = read_field(reader, state, THREAD_C_FRAME);
    for (unsigned links = 0;
         record && record - state >= THREAD_STATE_SIZE && links < STACK_DEPTH_MAX; links++) {
        add_call(walker, trace, record);
        record = read_field(reader, record, C_FRAME_PREVIOUS);
    }
}

/*
 * False if the frames do not lead to a root. Frames past the depth limit are followed, but not
 * named.
 */
static bool collect_frames(struct python_walker *walker, struct python_functions *functions,
                           const struct stack_trace *trace)
{
    struct python_reader *reader = &walker->reader;
    unsigned minor = reader->python->minor;
    uintptr_t frame = innermost_frame(reader, walker->thread_state);
    for (unsigned links = 0; frame && !reader->failed && links < LINKS_MAX; links++) {
        unsigned kind = minor == 10 ? 1 : read_small_field(reader, frame, FRAME_KIND, 1);
        bool is_call = minor >= 12 && kind >= OWNED_BY_C;
        uint64_t named = is_call || walker->frame_count == STACK_DEPTH_MAX
                             ? 0
                             : name_frame(walker, functions, frame);
        if (named)
            walker->frames[walker->frame_count++] = named;
        if (is_call)
            add_call(walker, trace, frame);
        if ((minor < 12 ? kind : is_call) && walker->group_count < STACK_DEPTH_MAX)
            walker->group_ends[walker->group_count++] = walker->frame_count;
        frame = read_field(reader, frame, FRAME_PREVIOUS);
    }
    if (minor < 12)
        collect_calls(walker, trace);
    return !frame && !reader->failed && walker->group_count;
}

/*
 * Each group goes in as the callee of its native frame. They are paired from the root, since the
 * innermost call may have linked its record and not yet its frame, or the other way round.
 */
static void merge(const struct python_walker *walker, uint32_t max_frames,
                  struct stack_trace *trace)
{
    uint32_t native = trace->depth, python = walker->group_ends[walker->group_count - 1];
    uint32_t total = native + python, call = walker->call_count;
    for (uint32_t group = walker->group_count; group--;) {
        uint32_t place = call ? walker->calls[--call] : 0;
        for (; native > place; native--) {
            if (native + python <= max_frames)
                trace->frames[native + python - 1] = trace->frames[native - 1];
        }
        for (uint32_t start = group ? walker->group_ends[group - 1] : 0; python > start; python--) {
            if (native + python <= max_frames)
                trace->frames[native + python - 1] = walker->frames[python - 1];
        }
    }
    trace->depth = total < max_frames ? total : max_frames;
    if (total > max_frames)
        trace->end = WALK_TOO_DEEP;
}

static bool may_be_in_python(uint32_t module_id, const struct stack_trace *trace)
{
    for (uint32_t at = 0; at < trace->depth; at++) {
        if (frame_id(trace->frames[at]) == module_id)
            return true;
    }
    return trace->depth && trace->end != WALK_COMPLETE;
}

void python_add_frames(struct python_walker *walker, const struct python_request *request,
                       struct stack_trace *trace)
{
    walker->module_id = request->space->find_module(request->space, request->python->code, true).id;
    if (!request->python->is_known || !may_be_in_python(walker->module_id, trace))
        return;
    struct python_reader *reader = &walker->reader;
    reader_begin(reader, request->space, request->python);
    if (!walker->thread_state || !runs_here(reader, request, trace, walker->thread_state))
        walker->thread_state = find_thread_state(reader, request, trace);
    reader->failed = false;
    walker->frame_count = walker->group_count = walker->call_count = 0;
    if (walker->thread_state && collect_frames(walker, request->functions, trace))
        merge(walker, request->max_frames, trace);
}
