#include "decoder/outside/stack/python_stacks.h"

#include "format/record_decode.h"
#include "unwind/python/frames.h"

const struct python *python_in(struct process *process)
{
    const struct modules *modules = &process->modules;
    if (!process->python.runtime && process->modules_searched != modules->loaded.count) {
        process->modules_searched = modules->loaded.count;
        for (size_t i = 0; i < modules->loaded.count && !process->python.runtime; i++) {
            struct image image = module_image(&modules->loaded.items[i]);
            python_find(&image, &process->python);
        }
    }
    return process->python.runtime ? &process->python : NULL;
}

static uint64_t uplink_frame(struct uplink *uplink, const struct python_functions *functions,
                             uint64_t frame)
{
    uint8_t bytes[PYTHON_RECORD_SIZE_MAX];
    struct writer writer = writer_over(bytes, sizeof bytes);
    struct code_record code = {0};
    python_function_put_record(functions, frame_id(frame), &writer);
    record_get_code(&(struct record){RECORD_CODE, writer_bytes(&writer)}, &code);
    return frame_make(uplink_code_id(uplink, code), frame_offset(frame));
}

void python_stack_add(struct remote_space *space, struct thread *thread, struct stack_trace *trace)
{
    /* Neither holds anything that is not checked before use, so all processes share them. */
    static struct python_functions functions;
    static struct python_walker walker;
    const struct python *python = python_in(thread->process);
    if (!python)
        return;
    walker.thread_state = thread->python_state;
    walker.code_type = 0;
    struct python_request request = {&space->space, python, &functions,
                                     .tid = thread_inner_tid(thread),
                                     .max_frames = STACK_DEPTH_MAX};
    python_add_frames(&walker, &request, trace);
    thread->python_state = walker.thread_state;
    for (uint32_t i = 0; i < trace->depth; i++) {
        if (id_is_python(frame_id(trace->frames[i])))
            trace->frames[i] = uplink_frame(space->uplink, &functions, trace->frames[i]);
    }
}
