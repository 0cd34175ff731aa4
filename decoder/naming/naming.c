#include "decoder/naming/naming.h"

#include "common/search.h"
#include "decoder/model/managed.h"
#include "decoder/naming/catalog.h"
#include "decoder/naming/lookup.h"
#include "decoder/naming/plumbing.h"
#include "decoder/naming/runtime_advice.h"
#include "decoder/naming/runtime_names.h"
#include "decoder/symbols/status.h"
#include "decoder/text/progress.h"

#include <stdio.h>
#include <stdlib.h>

struct wanted_address {
    struct code_address address;
    uint32_t number;
};

struct naming {
    struct catalog catalog;
    const struct streams *streams;
    struct string_pool *strings;
    ARRAY(struct wanted_address) wanted;
    uint32_t *locations;
    const struct code_definition *last_code; /* addresses in one function come together */
    struct runtime_name last_name;
    uint32_t last_advised; /* a stream, plus one */

    /* While one binary is asked: */
    uint32_t module;
    const struct wanted_address *batch;
    const uint64_t *addresses;
    size_t batch_size;
    bool has_names;
};

/* Those with no target come first, by stream and address; then each target's, by offset. */
static int by_target_and_offset(const void *left, const void *right)
{
    const struct code_address *a = &((const struct wanted_address *)left)->address;
    const struct code_address *b = &((const struct wanted_address *)right)->address;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    if (a->stream != b->stream)
        return a->stream < b->stream ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* A definition may have come after the samples that use it. */
static struct code_address settled(const struct streams *streams, struct code_address address)
{
    uint32_t id = address.target ? 0 : frame_id(address.offset);
    binding target = id ? streams_binding(streams, address.stream, id) : 0;
    return target ? (struct code_address){frame_offset(address.offset), target, 0} : address;
}

static size_t first_bare_from(const struct naming *naming, uint32_t stream, uint64_t address)
{
    struct wanted_address key = {.address = {address, 0, stream}};
    return PARTITION_POINT(i, naming->wanted.count,
                           by_target_and_offset(&naming->wanted.items[i], &key) < 0);
}

static uint32_t line_at(const struct code_definition *code, uint64_t offset)
{
    if (code->offsets_are_lines)
        return offset;
    uint32_t line = code->line;
    struct cursor lines = cursor_over(code->lines);
    while (lines.left && cursor_varint(&lines) <= offset && lines.left)
        line = cursor_varint(&lines);
    return line;
}

static struct runtime_name read_name(struct naming *naming, const struct code_definition *code)
{
    /*
     * In a sample of time, a frame that is only a name stands for the call that the thread waits
     * in.
     */
    bool is_time = naming->catalog.profile->metric == METRIC_TIME;
    const char *event = is_time ? "[call]" : "[runtime]";
    const char *module = *code->module ? code->module : code->is_event ? event : PERF_MAP_MODULE;
    struct runtime_name name = runtime_name_read(
        naming->strings, string_pool_text(naming->strings, *code->name ? code->name : "[no name]"),
        string_pool_text(naming->strings, module));
    if (code->is_event)
        name.role = is_time && (!*code->module || *code->module == '[') ? ROLE_NATIVE : ROLE_EVENT;
    return name;
}

static uint32_t locate_code(struct naming *naming, uint32_t index, uint64_t offset)
{
    const struct code_definition *code = &naming->streams->code.items[index];
    if (naming->last_code != code)
        naming->last_name = read_name(naming, code);
    naming->last_code = code;
    struct runtime_name name = naming->last_name;
    uint32_t module = catalog_named_module(&naming->catalog, MODULE_RUNTIME, name.module);
    /* Two overloads can come to read the same. */
    struct profile_function function = {name.name,
                                        name.recorded,
                                        code->file,
                                        code->line,
                                        module,
                                        .named = true,
                                        .origin =
                                            name.name == name.recorded ? NULL : name.recorded};
    catalog_frame(&naming->catalog, &function, code->file, line_at(code, offset));
    return catalog_location(&naming->catalog, module, 0, name.role);
}

/* Adds the advice for the stream's runtime, unless it is there or the runtime has an agent. */
static void advise(struct naming *naming, struct profile_module *unknown, uint32_t stream)
{
    const struct stream *recorded = &naming->streams->streams.items[stream];
    const char *advice =
        *recorded->process.runtime ? NULL : runtime_advice(naming->streams, recorded);
    if (advice && !strstr(unknown->advice, advice))
        unknown->advice = string_pool_format(naming->strings, "%s%s%s", unknown->advice,
                                             *unknown->advice ? " " : "", advice);
    unknown->problem =
        string_pool_format(naming->strings, "this code is in no file and no runtime named it. %s",
                           *unknown->advice ? unknown->advice : ADVICE_FOR_ANY_RUNTIME);
}

static uint32_t locate_unknown(struct naming *naming, const struct code_address *address)
{
    bool is_bare = address->target || !frame_id(address->offset);
    const char *name =
        string_pool_text(naming->strings, is_bare ? "[unknown code]" : "[name lost]");
    uint32_t module = catalog_named_module(&naming->catalog, MODULE_UNKNOWN,
                                           string_pool_text(naming->strings, "[unknown]"));
    if (naming->last_advised != address->stream + 1)
        advise(naming, &naming->catalog.profile->modules.items[module], address->stream);
    naming->last_advised = address->stream + 1;
    struct profile_function function = {name, name, string_pool_text(naming->strings, ""),
                                        .module = module};
    catalog_frame(&naming->catalog, &function, function.file, 0);
    return catalog_location(&naming->catalog, module, 0, ROLE_ANONYMOUS);
}

/* The last range that holds an address names it, since a JIT uses its memory again. */
static void locate_in_ranges(struct naming *naming)
{
    for (size_t r = naming->streams->ranges.count; r--;) {
        const struct code_range *range = &naming->streams->ranges.items[r];
        size_t i = first_bare_from(naming, range->stream, range->address);
        for (; i < naming->wanted.count; i++) {
            const struct wanted_address *bare = &naming->wanted.items[i];
            uint64_t offset = bare->address.offset - range->address;
            if (bare->address.target || bare->address.stream != range->stream ||
                frame_id(bare->address.offset) || offset >= range->size)
                break;
            if (naming->locations[bare->number] == PROFILE_NONE)
                naming->locations[bare->number] = locate_code(naming, range->code, offset);
        }
    }
}

static bool is_go_runtime(const char *name)
{
    return !strncmp(name, "runtime.", strlen("runtime.")) ||
           !strncmp(name, "runtime/", strlen("runtime/")) ||
           !strncmp(name, "internal/", strlen("internal/"));
}

static enum location_role role_of(const struct symbol_chain *chain)
{
    const char *host = chain->frames[chain->depth - 1].name;
    if (chain->kind == CODE_SYSCALL_HELPER)
        return ROLE_HELPER;
    if (chain->kind == CODE_GO && !is_go_runtime(host))
        return ROLE_MANAGED;
    return managed_role_of_function(host);
}

static void receive_chain(void *context, size_t index, const struct symbol_chain *chain)
{
    struct naming *naming = context;
    size_t plumbing = plumbing_depth(naming->catalog.profile->metric, chain);
    bool is_plumbing = plumbing == chain->depth;
    for (size_t i = is_plumbing ? 0 : plumbing; i < chain->depth; i++) {
        const struct symbol_frame *frame = &chain->frames[i];
        struct profile_function function = {
            .name = string_pool_text(naming->strings, frame->name),
            .mangled_name = string_pool_text(naming->strings, frame->mangled_name),
            .file = string_pool_text(naming->strings, frame->start_file ?: frame->file),
            .origin = string_pool_text(naming->strings, frame->origin),
            .line = frame->start_line,
            .module = naming->module,
            .inlined = i + 1 < chain->depth,
            .named = chain->named || i + 1 < chain->depth,
        };
        catalog_frame(&naming->catalog, &function, string_pool_text(naming->strings, frame->file),
                      frame->line);
    }
    naming->locations[naming->batch[index].number] =
        catalog_location(&naming->catalog, naming->module, naming->addresses[index],
                         is_plumbing ? ROLE_HELPER : role_of(chain));
    naming->has_names |= chain->quality != NAMES_NONE;
}

static const char *hexadecimal(struct string_pool *strings, struct bytes bytes)
{
    char *text = allocated(calloc(bytes.size + 1, 2));
    for (size_t i = 0; i < bytes.size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes.data[i]);
    const char *kept = string_pool_text(strings, text);
    free(text);
    return kept;
}

static uint32_t add_module(struct naming *naming, const struct binary_definition *definition)
{
    struct profile *profile = naming->catalog.profile;
    struct string_pool *strings = naming->strings;
    *ARRAY_EXTEND(&profile->modules, 1) = (struct profile_module){
        .kind = MODULE_BINARY,
        .name = string_pool_text(strings, basename(definition->path)),
        .path = string_pool_text(strings, definition->path),
        .build_id = hexadecimal(strings, definition->build_id),
        .address = definition->module.address,
        .size = definition->module.size,
        .link_address = definition->module.link_address,
        .file_size = definition->module.file_size,
        .file_modified = definition->module.file_modified,
        .kept_path = string_pool_text(strings, definition->kept_path),
    };
    return profile->modules.count - 1;
}

static void locate_in_binary(struct naming *naming, struct binaries *binaries,
                             enum symbol_detail detail)
{
    const struct binary_definition *definition =
        &naming->streams->binaries.items[naming->batch->address.target & BINDING_INDEX_MASK];
    uint64_t *addresses = allocated(calloc(naming->batch_size, sizeof *addresses));
    for (size_t i = 0; i < naming->batch_size; i++)
        addresses[i] = definition->module.link_address + naming->batch[i].address.offset;

    naming->module = add_module(naming, definition);
    naming->addresses = addresses;
    naming->has_names = false;
    struct binary_status status = lookup_names(
        binaries, &(struct name_request){naming->streams, definition, addresses, naming->batch_size,
                                         detail, receive_chain, naming});

    struct profile_module *module = &naming->catalog.profile->modules.items[naming->module];
    module->lost = !naming->has_names;
    module->advice = string_pool_text(naming->strings, status.advice);
    module->problem = status.problem ? string_pool_format(naming->strings, "%s. %s", status.problem,
                                                          status.advice)
                                     : module->advice;
    status_free(&status);
    free(addresses);
}

static void locate_all(struct naming *naming, struct binaries *binaries, enum symbol_detail detail)
{
    const struct wanted_address *end = naming->wanted.items + naming->wanted.count;
    for (const struct wanted_address *next = naming->wanted.items; next < end; next++) {
        const struct code_address *address = &next->address;
        uint32_t *location = &naming->locations[next->number];
        if (address->target & BINDING_CODE) {
            *location = locate_code(naming, address->target & BINDING_INDEX_MASK, address->offset);
        } else if (address->target && binaries) {
            naming->batch = next;
            while (next + 1 < end && next[1].address.target == address->target)
                next++;
            naming->batch_size = next + 1 - naming->batch;
            locate_in_binary(naming, binaries, detail);
        } else if (*location == PROFILE_NONE) {
            *location = locate_unknown(naming, address);
        }
    }
}

uint32_t *naming_locate(struct profile *profile, const struct query *query, const struct sums *sums,
                        const bool *wanted, struct binaries *binaries)
{
    uint32_t count = intern_count(&sums->addresses);
    struct naming naming = {
        .catalog = {profile, .detail = query->detail},
        .streams = sums->streams,
        .strings = &profile->strings,
        .locations = allocated(calloc(count + 1, sizeof(uint32_t))),
    };
    for (uint32_t i = 0; i < count; i++) {
        naming.locations[i] = PROFILE_NONE;
        if (wanted[i])
            ARRAY_PUSH(&naming.wanted, ((struct wanted_address){
                                           settled(sums->streams, *sums_address(sums, i)), i}));
    }
    if (naming.wanted.count) {
        qsort(naming.wanted.items, naming.wanted.count, sizeof *naming.wanted.items,
              by_target_and_offset);
        locate_in_ranges(&naming);
        locate_all(&naming, binaries, query->no_inlines ? SYMBOLS_FUNCTIONS : SYMBOLS_INLINES);
    }
    progress_clear();
    catalog_finish(&naming.catalog);
    free(naming.wanted.items);
    return naming.locations;
}
