#include "decoder/naming/names_encoder.h"

#include "decoder/naming/recorded.h"
#include "decoder/symbols/names.h"
#include "format/block.h"

#include <stdlib.h>

#define FIXED_FIELDS_SIZE_MAX  64 /* of a record, but for the contents of its strings */
#define FRAME_NUMBERS_SIZE_MAX 40

static void put_varint(byte_list *list, uint64_t value)
{
    uint8_t bytes[VARINT_SIZE_MAX];
    struct writer writer = writer_over(bytes, sizeof bytes);
    writer_varint(&writer, value);
    memcpy(ARRAY_EXTEND(list, writer.size), bytes, writer.size);
}

static size_t size_of(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static uint64_t hash_of(const char *text)
{
    return block_checksum(bytes_of(text, size_of(text)));
}

static uint32_t string_number(struct names_encoder *encoder, const char *text)
{
    return text ? 1 + intern(&encoder->strings, text, size_of(text)) : 0;
}

/* NULL if a reader gets the name by demangling, as it mostly does. That halves the records. */
static const char *name_to_store(const struct symbol_frame *frame)
{
    char *demangled = name_demangled(frame->mangled_name, DIALECT_PLAIN);
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a frame has both names */
    bool follows = !strcmp(demangled ?: frame->mangled_name, frame->name);
    free(demangled);
    return follows ? NULL : frame->name;
}

struct function_key {
    uint64_t name, mangled_name, origin, start_file, start_line;
};

static struct function_key key_of(const struct symbol_frame *frame)
{
    return (struct function_key){hash_of(frame->name), hash_of(frame->mangled_name),
                                 hash_of(frame->origin), hash_of(frame->start_file),
                                 frame->start_line};
}

static uint32_t function_number(struct names_encoder *encoder, const struct symbol_frame *frame)
{
    struct function_key key = key_of(frame);
    uint32_t count = intern_count(&encoder->function_index);
    uint32_t number = intern(&encoder->function_index, &key, sizeof key);
    if (number == count) {
        size_t size = size_of(frame->mangled_name);
        memcpy(ARRAY_EXTEND(&encoder->symbols, size), frame->mangled_name, size);
        put_varint(&encoder->functions, string_number(encoder, name_to_store(frame)));
        put_varint(&encoder->functions, string_number(encoder, frame->origin));
        put_varint(&encoder->functions, string_number(encoder, frame->start_file));
        put_varint(&encoder->functions, frame->start_line);
    }
    return number;
}

static size_t room_left(const struct names_encoder *encoder)
{
    size_t used = FIXED_FIELDS_SIZE_MAX + strlen(encoder->binary->path) +
                  encoder->binary->build_id.size + encoder->strings.keys.count +
                  encoder->symbols.count + encoder->functions.count + encoder->addresses.count +
                  encoder->chains.count;
    return used < RECORD_SIZE_MAX ? RECORD_SIZE_MAX - used : 0;
}

/* An upper bound. */
static size_t room_needed(const struct names_encoder *encoder, const struct symbol_frame *frame)
{
    struct function_key key = key_of(frame);
    size_t size = FRAME_NUMBERS_SIZE_MAX + size_of(frame->file);
    if (intern_find(&encoder->function_index, &key, sizeof key) == INTERN_ABSENT)
        size += size_of(frame->mangled_name) + size_of(name_to_store(frame)) +
                size_of(frame->origin) + size_of(frame->start_file);
    return size;
}

/* How many of the outermost frames fit. */
static size_t depth_that_fits(const struct names_encoder *encoder, const struct symbol_chain *chain)
{
    size_t depth = 0, needed = VARINT_SIZE_MAX;
    while (depth < chain->depth &&
           (needed += room_needed(encoder, &chain->frames[chain->depth - 1 - depth])) <=
               room_left(encoder))
        depth++;
    return depth;
}

void names_encoder_add(struct names_encoder *encoder, uint64_t address,
                       const struct symbol_chain *chain)
{
    size_t depth = depth_that_fits(encoder, chain);
    if (depth < chain->depth) {
        names_encoder_flush(encoder);
        depth = depth_that_fits(encoder, chain);
    }
    if (!depth)
        return;
    /* A chain that had to be cut is marked as partial, so that the debug information wins. */
    enum name_quality quality = depth < chain->depth ? NAMES_PARTIAL_DWARF : chain->quality;
    put_varint(&encoder->addresses, address - encoder->last_address);
    encoder->last_address = address;
    put_varint(&encoder->chains, quality | (chain->named ? ADDRESS_NAMED : 0) |
                                     (chain->from_memory ? ADDRESS_FROM_MEMORY : 0) |
                                     chain->kind << ADDRESS_KIND_SHIFT);
    put_varint(&encoder->chains, depth);
    for (size_t i = chain->depth - depth; i < chain->depth; i++) {
        put_varint(&encoder->chains, function_number(encoder, &chain->frames[i]));
        put_varint(&encoder->chains, string_number(encoder, chain->frames[i].file));
        put_varint(&encoder->chains, chain->frames[i].line);
    }
}

void names_encoder_flush(struct names_encoder *encoder)
{
    const struct binary_definition *binary = encoder->binary;
    struct names_record record = {
        .file_size = binary->module.file_size,
        .file_modified = binary->module.file_modified,
        .build_id = binary->build_id,
        .path = bytes_of_text(binary->path, SIZE_MAX),
        .strings = bytes_of(encoder->strings.keys.items, encoder->strings.keys.count),
        .symbols = bytes_of(encoder->symbols.items, encoder->symbols.count),
        .functions = bytes_of(encoder->functions.items, encoder->functions.count),
        .addresses = bytes_of(encoder->addresses.items, encoder->addresses.count),
        .chains = bytes_of(encoder->chains.items, encoder->chains.count),
    };
    uint8_t bytes[RECORD_SIZE_MAX];
    struct writer writer = writer_over(bytes, sizeof bytes);
    if (record.addresses.size && record_put_names(&writer, &record))
        pack_add_record(encoder->pack, writer_bytes(&writer));

    intern_free(&encoder->strings);
    intern_free(&encoder->function_index);
    free(encoder->symbols.items);
    free(encoder->functions.items);
    free(encoder->addresses.items);
    free(encoder->chains.items);
    encoder->symbols = encoder->functions = encoder->addresses = encoder->chains = (byte_list){0};
    encoder->last_address = 0;
}
