#include "libprof/mono/methods.h"

#include "libprof/mono/aot.h"
#include "libprof/mono/code_memory.h"
#include "libprof/mono/frame_rules.h"
#include "libprof/mono/jit_time.h"
#include "libprof/mono/names.h"
#include "libprof/mono/source_lines.h"

#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/loader.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *assembly_of(MonoMethod *method)
{
    return mono_image_get_name(mono_class_get_image(mono_method_get_class(method)));
}

static void add_method(MonoJitInfo *compiled, struct name *name)
{
    const uint8_t *start = mono_jit_info_get_code_start(compiled);
    size_t length = mono_jit_info_get_code_size(compiled);
    struct frame_rules rules;
    if (!frame_rules_derive(&rules, start, length))
        rules.items[0].base = PROF_FRAME_UNKNOWN;

    /*
     * This can differ from the method in Mono's event, if that runs as a wrapper or as shared
     * generic code.
     */
    MonoMethod *method = mono_jit_info_get_method(compiled);
    char *full_name = mono_method_full_name(method, true);
    name_method(name, full_name, mono_method_get_name(method));
    bool is_dynamic = starts_with(full_name, "(wrapper dynamic-method)");
    struct prof_code code = {
        .size = sizeof code,
        .start = start,
        .length = length,
        .name = name->text,
        .module = is_dynamic ? "[dynamic]" : assembly_of(method),
        .rules = rules.items,
        .rule_count = rules.count,
        .flags = starts_with(full_name, "(wrapper ") && !is_dynamic ? PROF_CODE_GLUE : 0,
    };
    source_lines_find(&code, method);
    prof_code_add(&code);
    source_lines_free(&code);
    mono_free(full_name);
}

static void add_aot_method(MonoJitInfo *compiled)
{
    struct name name;
    add_method(compiled, &name);
    aot_follow_calls(mono_jit_info_get_code_start(compiled), mono_jit_info_get_code_size(compiled),
                     add_aot_method);
}

static void warn_of_interpreter(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        fputs("prof: methods that Mono interprets will not appear in the profile; "
              "their time goes to the interpreter\n",
              stderr);
}

static void on_jit_done(MonoProfiler *unused, MonoMethod *method, MonoJitInfo *compiled)
{
    (void)unused;
    const void *start = mono_jit_info_get_code_start(compiled);
    if (aot_contains(start)) {
        jit_time_cancel(method);
        if (code_memory_first_sight(start))
            add_aot_method(compiled);
        return;
    }
    uint64_t nanoseconds = jit_time_end(method);
    if (code_memory_is_compiled(start)) {
        struct name name;
        add_method(compiled, &name);
        if (nanoseconds)
            prof_event(PROF_METRIC_JIT, nanoseconds, name.text);
    } else {
        warn_of_interpreter();
    }
}

void methods_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_jit_done_callback(profiler, on_jit_done);
}
