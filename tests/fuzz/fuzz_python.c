/*
 * Finds CPython in a module and reads a thread's frames, names and lines from its memory.
 *
 * The input is a byte that picks the request, and then an ELF file that is loaded as it lies and is
 * all the memory that there is. The C stack is its last kilobyte. Each seed is a made-up
 * interpreter of one version, with three frames.
 */
#include "format/record_decode.h"
#include "tests/fuzz/target.h"
#include "unwind/python/frames.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#define START         0x10000
#define MEMORY_SIZE   PAGE_BYTES
#define STACK_START   (START + 3072)
#define MODULE_ID     1
#define NATIVE_FRAMES 8
#define THREAD        0x77

static _Alignas(uint64_t) uint8_t memory[MEMORY_SIZE];

static bool read_memory(__attribute__((unused)) struct address_space *space, struct view *view,
                        uintptr_t address, size_t size)
{
    struct view all = {START, sizeof memory, memory};
    if (!view_covers(all, address, size))
        return false;
    *view = all;
    return true;
}

static struct module_span find_module(__attribute__((unused)) struct address_space *space,
                                      __attribute__((unused)) uintptr_t address,
                                      __attribute__((unused)) bool is_guess)
{
    return (struct module_span){START, sizeof memory, MODULE_ID};
}

static void check_record(const struct python_functions *functions, uint32_t id)
{
    uint8_t bytes[PYTHON_RECORD_SIZE_MAX];
    struct writer writer = writer_over(bytes, sizeof bytes);
    struct code_record code;
    assert(python_function_put_record(functions, id, &writer));
    assert(record_get_code(&(struct record){RECORD_CODE, writer_bytes(&writer)}, &code));
    assert(code.id == id && code.offsets_are_lines);
}

/* The native frames stay in their order, all of them unless the trace is full. */
static void walk(const struct python_request *request)
{
    static struct python_walker walker;
    static struct stack_trace trace;
    uintptr_t stack_pointers[NATIVE_FRAMES];
    trace.depth = NATIVE_FRAMES;
    trace.end = WALK_COMPLETE;
    trace.stack_pointers = stack_pointers;
    for (uint32_t i = 0; i < NATIVE_FRAMES; i++) {
        trace.frames[i] = frame_make(MODULE_ID + (i == 5), i);
        stack_pointers[i] = STACK_START + 128 * i;
    }
    walker.thread_state = walker.code_type = 0;
    python_add_frames(&walker, request, &trace);

    assert(trace.depth <= request->max_frames);
    uint32_t native = 0;
    for (uint32_t i = 0; i < trace.depth; i++) {
        if (id_is_python(frame_id(trace.frames[i])))
            check_record(request->functions, frame_id(trace.frames[i]));
        else
            assert(frame_offset(trace.frames[i]) == native++);
    }
    assert(native == NATIVE_FRAMES || trace.end == WALK_TOO_DEEP);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(bytes_of(data, size));
    uint8_t choice = cursor_fixed(&input, 1);
    size_t used = MIN(input.left, sizeof memory);
    memcpy(memset(memory, 0, sizeof memory), input.at, used);

    struct image image;
    struct python python;
    if (!image_from_file(&image, bytes_of(memory, used), START) || !python_find(&image, &python))
        return 0;
    struct address_space space = {.read = read_memory, .find_module = find_module};
    struct python_functions *functions =
        mmap(NULL, sizeof *functions, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(functions != MAP_FAILED);
    struct python_request request = {
        &space,        &python,
        functions,     .pthread = choice & 1 ? THREAD : 0,
        .tid = THREAD, .max_frames = choice & 2 ? NATIVE_FRAMES + 1 : STACK_DEPTH_MAX};
    walk(&request);
    munmap(functions, sizeof *functions);
    return 0;
}
