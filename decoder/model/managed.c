#include "decoder/model/managed.h"

#include <stdlib.h>

#define MANAGED_SHARE_MIN 0.5

struct role_prefix {
    const char *prefix;
    enum location_role role;
};

static enum location_role role_by_prefix(const struct role_prefix *table, const char *name)
{
    while (table->prefix && strncmp(name, table->prefix, strlen(table->prefix)) != 0)
        table++;
    return table->role;
}

enum location_role managed_role_of_thread(const char *name)
{
    static const struct role_prefix threads[] = {
        {"SGen worker", ROLE_COLLECTOR},
        {".NET BGC", ROLE_COLLECTOR},
        {".NET Server GC", ROLE_COLLECTOR},
        {".NET Tiered", ROLE_COMPILER},
        {"GC Thread#", ROLE_COLLECTOR},
        {"G1 ", ROLE_COLLECTOR},
        {"ZWorker", ROLE_COLLECTOR},
        {"Shenandoah", ROLE_COLLECTOR},
        {"C1 Compiler", ROLE_COMPILER},
        {"C2 Compiler", ROLE_COMPILER},
        {NULL, ROLE_NATIVE},
    };
    return role_by_prefix(threads, name);
}

enum location_role managed_role_of_function(const char *name)
{
    static const struct role_prefix functions[] = {
        {"sgen_", ROLE_COLLECTOR},
        {"mono_gc_collect", ROLE_COLLECTOR},
        {"mini_method_compile", ROLE_COMPILER},
        {"mono_compile_method", ROLE_COMPILER},
        {"mono_jit_compile_method", ROLE_COMPILER},
        {"v8::internal::Heap::CollectGarbage", ROLE_COLLECTOR},
        {"v8::internal::Scaveng", ROLE_COLLECTOR},
        {"v8::internal::ConcurrentMarking", ROLE_COLLECTOR},
        {"v8::internal::IncrementalMarking", ROLE_COLLECTOR},
        {"v8::internal::Sweeper", ROLE_COLLECTOR},
        {"v8::internal::ArrayBufferSweeper", ROLE_COLLECTOR},
        {"v8::internal::MemoryAllocator::Unmapper", ROLE_COLLECTOR},
        {"v8::internal::Evacuator", ROLE_COLLECTOR},
        {"v8::internal::compiler::", ROLE_COMPILER},
        {"v8::internal::maglev::", ROLE_COMPILER},
        {"Builtins_InterpreterEntryTrampoline", ROLE_ANONYMOUS},
        {"VM_GC_Operation", ROLE_COLLECTOR},
        {"VM_G1", ROLE_COLLECTOR},
        {"VM_GenCollect", ROLE_COLLECTOR},
        {"runtime.gcBgMarkWorker", ROLE_COLLECTOR},
        {"runtime.bgsweep", ROLE_COLLECTOR},
        {"runtime.bgscavenge", ROLE_COLLECTOR},
        {NULL, ROLE_NATIVE},
    };
    return role_by_prefix(functions, name);
}

static bool has_managed_frame(const struct profile *profile, uint32_t stack)
{
    struct profile_stack path = profile_stack(profile, stack);
    for (size_t i = 0; i < path.depth; i++) {
        if (profile->locations.items[path.locations[i]].role == ROLE_MANAGED)
            return true;
    }
    return false;
}

bool managed_exists(const struct profile *profile)
{
    for (size_t i = 0; i < profile->locations.count; i++) {
        if (profile->locations.items[i].role == ROLE_MANAGED)
            return true;
    }
    return false;
}

/* CPython's loop has a name, but one that says nothing about the program. */
static bool says_nothing(const struct profile *profile, const struct profile_function *function)
{
    return profile->modules.items[function->module].kind == MODULE_BINARY &&
           (!function->named || !strncmp(function->name, "_PyEval_", strlen("_PyEval_")));
}

/* Nameless code counts as one, since it is spread over as many rows as it has functions. */
const struct profile_module *managed_should_lead(const struct profile *profile)
{
    if (!managed_exists(profile))
        return NULL;
    struct weight *weights = profile_stack_weights(profile);
    uint64_t *by_function = allocated(calloc(profile->functions.count, sizeof *by_function));
    uint64_t *by_module = allocated(calloc(profile->modules.count, sizeof *by_module));
    uint64_t all = 0, managed = 0, heaviest = 0;
    uint32_t worst = 0;
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        uint64_t value = weights[stack].value;
        uint32_t leaf = profile_stack_leaf(profile, stack)->function;
        const struct profile_function *function = &profile->functions.items[leaf];
        bool is_managed = has_managed_frame(profile, stack);
        all += value;
        managed += is_managed ? value : 0;
        if (!says_nothing(profile, function)) {
            by_function[leaf] += value;
            heaviest = by_function[leaf] > heaviest ? by_function[leaf] : heaviest;
        } else if ((by_module[function->module] += value) > by_module[worst]) {
            worst = function->module;
        }
    }
    bool leads = by_module[worst] > heaviest && (double)managed >= MANAGED_SHARE_MIN * (double)all;
    free(by_module);
    free(by_function);
    free(weights);
    return leads ? &profile->modules.items[worst] : NULL;
}

static const struct role_prefix plain_rows[] = {
    {"[native code]", ROLE_NATIVE},
    {"[collector]", ROLE_COLLECTOR},
    {"[compiler]", ROLE_COMPILER},
};

void managed_add_plain_rows(struct profile *profile)
{
    if (profile->plain_rows_end)
        return;
    const char *empty = string_pool_text(&profile->strings, "");
    uint32_t module = profile_add_named_module(profile, MODULE_RUNTIME,
                                               string_pool_text(&profile->strings, "[native]"));
    for (size_t i = 0; i < COUNT_OF(plain_rows); i++) {
        const char *name = string_pool_text(&profile->strings, plain_rows[i].prefix);
        ARRAY_PUSH(&profile->locations, ((struct profile_location){module, profile->frames.count, 1,
                                                                   .role = plain_rows[i].role}));
        ARRAY_PUSH(&profile->frames, ((struct profile_frame){profile->functions.count, 0, empty}));
        ARRAY_PUSH(&profile->functions,
                   ((struct profile_function){name, name, empty, .module = module, .named = true,
                                              .origin = empty, .qualifier = empty}));
    }
    profile->plain_rows_end = profile->locations.count;
}

static uint32_t plain_row(struct profile *profile, enum location_role role)
{
    managed_add_plain_rows(profile);
    uint32_t location = profile->plain_rows_end - 1;
    while (profile->locations.items[location].role != role)
        location--;
    return location;
}

size_t managed_trim(struct profile *profile, uint32_t *locations, size_t depth, const char *thread)
{
    enum location_role duty = ROLE_NATIVE;
    size_t kept = 0;
    for (size_t i = 0; i < depth; i++) {
        enum location_role role = profile->locations.items[locations[i]].role;
        if (role == ROLE_MANAGED || role == ROLE_ANONYMOUS || role == ROLE_EVENT)
            locations[kept++] = locations[i];
        else if (role == ROLE_COLLECTOR || role == ROLE_COMPILER)
            duty = role;
    }
    if (kept)
        return kept;
    if (duty == ROLE_NATIVE && thread)
        duty = managed_role_of_thread(thread);
    locations[0] = plain_row(profile, duty);
    return 1;
}

uint32_t managed_stack(struct profile *profile, const struct profile_row *row)
{
    struct profile_stack stack = profile_stack(profile, row->stack);
    size_t size = stack.depth * sizeof *stack.locations;
    uint32_t *locations = memcpy(allocated(malloc(size)), stack.locations, size);
    size_t depth =
        managed_trim(profile, locations, stack.depth,
                     row->thread == PROFILE_NONE ? NULL : profile->threads.items[row->thread].name);
    uint32_t trimmed = intern(&profile->stacks, locations, depth * sizeof *locations);
    free(locations);
    return trimmed;
}

void managed_apply(struct profile *profile)
{
    struct intern_table index = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct profile_row row = profile->rows.items[i];
        row.stack = managed_stack(profile, &row);
        uint32_t count = intern_count(&index);
        uint32_t number = intern(&index, &row, offsetof(struct profile_row, weight));
        if (number == count)
            profile->rows.items[number] = row;
        else
            weight_add(&profile->rows.items[number].weight, &row.weight);
    }
    profile->rows.count = intern_count(&index);
    intern_free(&index);
}
