#include "decoder/export/pprof.h"

#include <err.h>
#include <stdlib.h>
#include <zlib.h>

/* The field numbers of profile.proto, a message to a line. */
/* clang-format off */
enum { PPROF_SAMPLE_TYPE = 1, PPROF_SAMPLE, PPROF_MAPPING, PPROF_LOCATION, PPROF_FUNCTION,
       PPROF_STRING, PPROF_TIME = 9, PPROF_DURATION, PPROF_PERIOD_TYPE, PPROF_PERIOD,
       PPROF_COMMENT };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE = 5, MAPPING_BUILD_ID,
       MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };
/* clang-format on */

/* In pprof the file belongs to the function, so code from two files makes two functions. */
struct function_key {
    uint32_t function;
    uint32_t file; /* a string */
};

/* Each table numbers things as they are first used. An id is that number plus one. */
struct encoder {
    const struct profile *profile;
    const struct pprof_part *part;
    struct intern_table strings, locations, functions, modules;
    protobuf out, message, inner;
};

static uint32_t string_index(struct encoder *encoder, const char *text)
{
    return intern(&encoder->strings, text, strlen(text));
}

static uint32_t id_of(struct intern_table *table, uint32_t index)
{
    return intern(table, &index, sizeof index) + 1;
}

static uint32_t index_of(const struct intern_table *table, uint32_t id)
{
    return *(const uint32_t *)intern_key(table, id - 1).data;
}

static void put_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
    protobuf_number(&encoder->message, TYPE_NAME, string_index(encoder, name));
    protobuf_number(&encoder->message, TYPE_UNIT, string_index(encoder, unit));
    protobuf_nest(&encoder->out, field, &encoder->message);
}

static bool has_counts(const struct encoder *encoder)
{
    return !encoder->part->omits_counts || metric_info(encoder->profile->metric)->counted;
}

/* Where Go has a name for a kind of profile it is used, since viewers look for those. */
static void put_heading(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    const struct metric_info *metric = metric_info(profile->metric);
    const char *type = metric->name;
    if (profile->metric == METRIC_TIME)
        type = encoder->part->wall_clock ? "wall" : "cpu";
    if (has_counts(encoder))
        put_type(encoder, PPROF_SAMPLE_TYPE, metric->pprof_count ?: "samples", "count");
    put_type(encoder, PPROF_SAMPLE_TYPE, metric->pprof_type ?: type, metric->quantity->unit);
    put_type(encoder, PPROF_PERIOD_TYPE, metric->pprof_period_type ?: type,
             metric->pprof_period_unit ?: metric->quantity->unit);
    if (profile->metric == METRIC_TIME && profile->frequency)
        protobuf_number(&encoder->out, PPROF_PERIOD, 1000000000 / profile->frequency);
    protobuf_number(&encoder->out, PPROF_TIME, encoder->part->time * 1000);
    protobuf_number(&encoder->out, PPROF_DURATION, encoder->part->duration * 1000);
    for (size_t i = 0; encoder->part->annotated && i < profile->notes.count; i++)
        protobuf_number(&encoder->out, PPROF_COMMENT,
                        string_index(encoder, profile->notes.items[i]));
}

static void put_label(struct encoder *encoder, const char *key, const char *text)
{
    if (*text && strncmp(key, "pprof::", strlen("pprof::")) != 0) {
        protobuf_number(&encoder->inner, LABEL_KEY, string_index(encoder, key));
        protobuf_number(&encoder->inner, LABEL_TEXT, string_index(encoder, text));
        protobuf_nest(&encoder->message, SAMPLE_LABEL, &encoder->inner);
    }
}

static void put_labels(struct encoder *encoder, const struct profile_row *row)
{
    const struct profile *profile = encoder->profile;
    const struct profile_label_set *set = &profile->label_sets.items[row->labels];
    for (uint32_t i = set->first; i < set->first + set->count; i++)
        put_label(encoder, profile->labels.items[i].key, profile->labels.items[i].value);

    /* Ids are text, because pprof takes a numeric label for a quantity and scales it. */
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    const struct profile_process *process = &profile->processes.items[thread->process];
    char pid[16], tid[16];
    snprintf(pid, sizeof pid, "%u", process->pid);
    snprintf(tid, sizeof tid, "%u", thread->tid);
    const char *state = row->flags & SAMPLE_OFF_CPU ? "off-cpu" : "on-cpu";
    const struct profile_label ours[] = {
        {"service", process->service},
        {"process", process->name},
        {"pid", pid},
        {"thread", thread->name},
        {"tid", tid},
        {"state", process->wall_clock ? state : ""},
    };
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        if (!profile_label(profile, row->labels, ours[i].key))
            put_label(encoder, ours[i].key, ours[i].value);
    }
}

static void put_sample(struct encoder *encoder, const struct profile_row *row)
{
    struct profile_stack stack = profile_stack(encoder->profile, row->stack);
    if (encoder->part->depth_limit && stack.depth > encoder->part->depth_limit)
        stack.depth = encoder->part->depth_limit;
    for (size_t i = 0; i < stack.depth; i++)
        protobuf_varint(&encoder->inner, id_of(&encoder->locations, stack.locations[i]));
    protobuf_nest(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);

    bool is_counted = metric_info(encoder->profile->metric)->counted;
    if (has_counts(encoder))
        protobuf_varint(&encoder->inner, is_counted ? row->weight.count : row->weight.samples);
    protobuf_varint(&encoder->inner, row->weight.value);
    protobuf_nest(&encoder->message, SAMPLE_VALUES, &encoder->inner);
    if (encoder->part->annotated)
        put_labels(encoder, row);
    protobuf_nest(&encoder->out, PPROF_SAMPLE, &encoder->message);
}

static void put_location(struct encoder *encoder, uint32_t id)
{
    const struct profile *profile = encoder->profile;
    const struct profile_location *location =
        &profile->locations.items[index_of(&encoder->locations, id)];
    const struct profile_module *module = &profile->modules.items[location->module];
    protobuf_number(&encoder->message, LOCATION_ID, id);
    protobuf_number(&encoder->message, LOCATION_MAPPING,
                    id_of(&encoder->modules, location->module));
    if (module->kind == MODULE_BINARY)
        protobuf_number(&encoder->message, LOCATION_ADDRESS,
                        location->address - module->link_address + module->address);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const struct profile_frame *frame = &profile->frames.items[location->first_frame + i];
        struct function_key key = {frame->function, string_index(encoder, frame->file)};
        protobuf_number(&encoder->inner, LINE_FUNCTION,
                        intern(&encoder->functions, &key, sizeof key) + 1);
        protobuf_number(&encoder->inner, LINE_NUMBER, frame->line);
        protobuf_nest(&encoder->message, LOCATION_LINE, &encoder->inner);
    }
    protobuf_nest(&encoder->out, PPROF_LOCATION, &encoder->message);
}

static void put_function(struct encoder *encoder, uint32_t id)
{
    const struct function_key *key = (const void *)intern_key(&encoder->functions, id - 1).data;
    const struct profile_function *function = &encoder->profile->functions.items[key->function];
    protobuf *message = &encoder->message;
    protobuf_number(message, FUNCTION_ID, id);
    protobuf_number(message, FUNCTION_NAME, string_index(encoder, function->name));
    /*
     * If the name and the system name are equal, pprof takes the name for C++ and strips all in ()
     * and <>.
     */
    if (function->mangled_name != function->name)
        protobuf_number(message, FUNCTION_SYSTEM_NAME,
                        string_index(encoder, function->mangled_name));
    protobuf_number(message, FUNCTION_FILE, key->file);
    if (key->file == string_index(encoder, function->file))
        protobuf_number(message, FUNCTION_START_LINE, function->line);
    protobuf_nest(&encoder->out, PPROF_FUNCTION, message);
}

static void put_mapping(struct encoder *encoder, uint32_t id)
{
    const struct profile_module *module =
        &encoder->profile->modules.items[index_of(&encoder->modules, id)];
    protobuf *message = &encoder->message;
    protobuf_number(message, MAPPING_ID, id);
    protobuf_number(message, MAPPING_START, module->address);
    protobuf_number(message, MAPPING_LIMIT, module->address + module->size);
    protobuf_number(message, MAPPING_FILE,
                    string_index(encoder, *module->path ? module->path : module->name));
    protobuf_number(message, MAPPING_BUILD_ID, string_index(encoder, module->build_id));
    /* All that can be named has been: no reader should open the file and try again. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        protobuf_number(message, field, true);
    protobuf_nest(&encoder->out, PPROF_MAPPING, message);
}

/*
 * pprof takes the first mapping for the main program. We choose the outermost module of the
 * heaviest stack that is not a library.
 */
static void number_main_program(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    uint32_t program = PROFILE_NONE;
    uint64_t heaviest = 0;
    for (size_t i = 0; i < encoder->part->row_count; i++) {
        const struct profile_row *row = &encoder->part->rows[i];
        struct profile_stack stack = profile_stack(profile, row->stack);
        while (row->weight.value > heaviest && stack.depth--) {
            uint32_t index = profile->locations.items[stack.locations[stack.depth]].module;
            const struct profile_module *module = &profile->modules.items[index];
            if (module->kind == MODULE_BINARY && *module->path == '/' &&
                !strstr(module->name, ".so")) {
                program = index;
                heaviest = row->weight.value;
            }
        }
    }
    if (program != PROFILE_NONE)
        id_of(&encoder->modules, program);
}

protobuf pprof_encode(const struct profile *profile, const struct pprof_part *part)
{
    struct encoder encoder = {.profile = profile, .part = part};
    string_index(&encoder, "");
    number_main_program(&encoder);

    put_heading(&encoder);
    for (size_t i = 0; i < part->row_count; i++)
        put_sample(&encoder, &part->rows[i]);
    for (uint32_t id = 1; id <= intern_count(&encoder.locations); id++)
        put_location(&encoder, id);
    for (uint32_t id = 1; id <= intern_count(&encoder.functions); id++)
        put_function(&encoder, id);
    for (uint32_t id = 1; id <= intern_count(&encoder.modules); id++)
        put_mapping(&encoder, id);
    for (uint32_t i = 0; i < intern_count(&encoder.strings); i++)
        protobuf_bytes(&encoder.out, PPROF_STRING, intern_key(&encoder.strings, i));

    intern_free(&encoder.strings);
    intern_free(&encoder.locations);
    intern_free(&encoder.functions);
    intern_free(&encoder.modules);
    free(encoder.message.items);
    free(encoder.inner.items);
    return encoder.out;
}

protobuf pprof_compress(const protobuf *encoded)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16,
        MEMORY_LEVEL = 8
    };
    if (encoded->count > INT32_MAX)
        errx(EXIT_FAILURE, "the profile is over pprof's limit of 2 GiB; narrow it with a filter");
    z_stream zlib = {.next_in = encoded->items, .avail_in = encoded->count};
    if (deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        errx(EXIT_FAILURE, "out of memory");
    protobuf compressed = {0};
    zlib.avail_out = deflateBound(&zlib, encoded->count);
    zlib.next_out = ARRAY_EXTEND(&compressed, zlib.avail_out);
    deflate(&zlib, Z_FINISH);
    compressed.count = zlib.total_out;
    deflateEnd(&zlib);
    return compressed;
}

void pprof_write(FILE *stream, const struct profile *profile)
{
    struct pprof_part whole = {
        .rows = profile->rows.items,
        .row_count = profile->rows.count,
        .time = profile->first_time,
        .duration = profile->last_time - profile->first_time,
        .wall_clock = profile->wall_clock,
        .annotated = true,
    };
    protobuf encoded = pprof_encode(profile, &whole), compressed = pprof_compress(&encoded);
    fwrite(compressed.items, 1, compressed.count, stream);
    free(compressed.items);
    free(encoded.items);
}
