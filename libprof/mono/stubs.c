#include "libprof/mono/stubs.h"

#include "libprof/mono/code_memory.h"
#include "libprof/mono/frame_rules.h"

#include <stdio.h>

void stub_add(const uint8_t *code, size_t size, const char *purpose)
{
    char name[64];
    snprintf(name, sizeof name, "%s [trampoline]", purpose);
    struct frame_rules rules;
    frame_rules_derive(&rules, code, size);
    prof_code_add(&(struct prof_code){
        .size = sizeof(struct prof_code),
        .start = code,
        .length = size,
        .name = name,
        .module = "[trampolines]",
        .rules = rules.items,
        .rule_count = rules.count,
        .flags = PROF_CODE_GLUE,
    });
}

/*
 * Each call that is still to be bound goes to a small stub, and on to a trampoline that all stubs
 * of its kind share. Those are made before any profiler is loaded, so they are found from here.
 */
static void add_specific_trampoline(const uint8_t *code, size_t size, const char *kind)
{
    stub_add(code, size, kind);
    const uint8_t *shared = shared_trampoline_of(code, size);
    if (shared && code_memory_first_sight(shared))
        stub_add(shared, shared_trampoline_size(shared), kind);
}

static const char *purpose_of(MonoProfilerCodeBufferType type)
{
    switch (type) {
    case MONO_PROFILER_CODE_BUFFER_UNBOX_TRAMPOLINE:
        return "unbox";
    case MONO_PROFILER_CODE_BUFFER_IMT_TRAMPOLINE:
        return "interface_call";
    case MONO_PROFILER_CODE_BUFFER_GENERICS_TRAMPOLINE:
        return "generic_context";
    case MONO_PROFILER_CODE_BUFFER_DELEGATE_INVOKE:
        return "delegate_invoke";
    case MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING:
        return "exception_handling";
    default:
        return "helper";
    }
}

static void on_code_buffer(MonoProfiler *unused, const mono_byte *code, uint64_t size,
                           MonoProfilerCodeBufferType type, const void *data)
{
    (void)unused;
    if (type == MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE && data)
        add_specific_trampoline(code, size, data);
    else if (type != MONO_PROFILER_CODE_BUFFER_METHOD)
        stub_add(code, size, purpose_of(type));
}

void stubs_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_jit_code_buffer_callback(profiler, on_code_buffer);
}
