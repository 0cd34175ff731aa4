/*
 * Reads libprof's state from a process that has made it all up. The input is the process's memory,
 * with the anchor at its start.
 */
#include "decoder/outside/target/libprof_view.h"
#include "tests/fuzz/target.h"
#include "unwind/python/functions.h"

#include <sys/param.h>

#define START 0x10000
#define TID   7

static struct view memory;

size_t proc_read_memory(pid_t tid, uintptr_t address, void *buffer, size_t size)
{
    assert(tid == TID);
    struct view rest = view_from(memory, address);
    memset(buffer, 0, size); /* so that the sanitizer sees a buffer that is too small */
    size = MIN(size, rest.size);
    if (size)
        memcpy(buffer, rest.data, size);
    return size;
}

/* These stand for a process whose only module is libprof. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

const struct module *modules_named(const struct modules *modules, const char *prefix)
{
    static struct code_file file;
    static const struct module libprof = {.file = &file};
    return &libprof;
}

void files_load(struct files *files, struct code_file *file, pid_t tid, struct mapping mapping)
{
}

struct view file_section(const struct code_file *file, const char *name)
{
    return memory;
}

uint32_t uplink_code_id(struct uplink *uplink, struct code_record code)
{
    static uint8_t buffer[RECORD_SIZE_MAX];
    struct writer record = writer_over(buffer, sizeof buffer);
    record_put_code(&record, &code);
    return RULE_CACHE_ID_MAX + 1;
}
/* NOLINTEND(misc-unused-parameters) */

static void read_thread(struct libprof_view *view, uintptr_t slot)
{
    static struct stack_trace trace;
    struct thread_identity identity = {0};
    libprof_read_identity(view, TID, slot, &identity);
    assert(strlen(identity.name) < sizeof identity.name);
    assert(identity.labels_size <= sizeof identity.labels);
    if (!libprof_read_stack(view, TID, slot, &trace))
        return;
    assert(trace.depth <= STACK_DEPTH_MAX && trace.end < WALK_END_COUNT && !trace.stack_pointers);
    bool has_code = libprof_has_code(view, TID);
    for (uint32_t i = 0; i < trace.depth; i++) {
        struct code_site site;
        if (id_is_python(frame_id(trace.frames[i])))
            libprof_python_frame(view, NULL, TID, trace.frames[i]);
        else if (has_code)
            libprof_find_code(view, NULL, TID, trace.frames[i], &site);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory = (struct view){START, size, data};
    struct libprof_view view = {0};
    if (libprof_look(&view, NULL, NULL, TID) != LIBPROF_UNKNOWN) {
        char texts[3][ANCHOR_TEXT_SIZE] = {""};
        libprof_describe(&view, TID, texts[0], texts[1], texts[2]);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            assert(strlen(texts[i]) < ANCHOR_TEXT_SIZE);
        libprof_writes_elsewhere(&view, TID, "/socket");
        uintptr_t slot = libprof_find_slot(&view, TID, TID);
        if (slot)
            read_thread(&view, slot);
    }
    libprof_view_free(&view);
    return 0;
}
