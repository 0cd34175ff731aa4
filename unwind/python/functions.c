#include "unwind/python/functions.h"

#include "common/reserve.h"
#include "format/block.h"

#define SLOT_COUNT  (sizeof((struct python_functions *)0)->by_hash / sizeof(uint16_t))
#define OVERFLOW_ID (PYTHON_FIRST_ID + PYTHON_FUNCTIONS_MAX - 1)
#define FIELDS_SIZE 32 /* of a code record, less its text */

/* "decoder.py", or "json/__init__.py" */
static struct bytes module_of(struct bytes file)
{
    static const char package[] = "/__init__.py";
    const size_t suffix = sizeof package - 1;
    size_t start = file.size;
    if (start > suffix && !memcmp(file.data + start - suffix, package, suffix))
        start -= suffix;
    while (start && file.data[start - 1] != '/')
        start--;
    return bytes_of(file.data + start, file.size - start);
}

static struct code_record record_of(uint32_t id, struct bytes name, struct bytes file,
                                    uint32_t line)
{
    return (struct code_record){.id = id,
                                .size = UINT32_MAX,
                                .line = line,
                                .name = name,
                                .module =
                                    file.size ? module_of(file) : bytes_of_text("[python]", 8),
                                .file = file,
                                .offsets_are_lines = true};
}

/* Gives the index plus one, or 0 if there is no room. */
static uint16_t add(struct python_functions *functions, uint64_t hash, struct bytes name,
                    struct bytes file, uint32_t line)
{
    uint32_t room = FIELDS_SIZE + name.size + file.size + module_of(file).size + sizeof "[python]";
    uint32_t index = reserve(&functions->count, 1, PYTHON_FUNCTIONS_MAX - 1);
    uint32_t start = reserve(&functions->records_size, room, sizeof functions->records);
    if (index == PYTHON_FUNCTIONS_MAX - 1 || start == sizeof functions->records)
        return 0;
    struct code_record code = record_of(PYTHON_FIRST_ID + index, name, file, line);
    struct writer writer = writer_over(functions->records + start, room);
    record_put_code(&writer, &code);
    functions->entries[index] = (struct python_function){hash, start, writer.size};
    return index + 1;
}

uint32_t python_function_id(struct python_functions *functions, struct bytes name,
                            struct bytes file, uint32_t first_line)
{
    uint64_t parts[] = {block_checksum(name), block_checksum(file), first_line};
    uint64_t hash = block_checksum(bytes_of(parts, sizeof parts));
    uint16_t added = 0;
    for (size_t slot = hash % SLOT_COUNT;; slot = (slot + 1) % SLOT_COUNT) {
        uint16_t present = functions->by_hash[slot];
        if (!present) {
            if (!added && !(added = add(functions, hash, name, file, first_line)))
                return OVERFLOW_ID;
            /* The exchange publishes the entry, to whoever loads this slot. */
            if (atomic_compare_exchange_strong(&functions->by_hash[slot], &present, added))
                present = added;
        }
        if (functions->entries[present - 1].hash == hash)
            return PYTHON_FIRST_ID + present - 1;
    }
}

bool python_function_put_record(const struct python_functions *functions, uint32_t id,
                                struct writer *writer)
{
    if (id == OVERFLOW_ID) {
        struct bytes name = bytes_of_text("[Python function past the limit]", 64);
        struct code_record code = record_of(id, name, bytes_of("", 0), 0);
        return record_put_code(writer, &code);
    }
    const struct python_function *function = &functions->entries[id - PYTHON_FIRST_ID];
    bool fits = function->record_size <= writer->capacity - writer->size;
    if (fits)
        writer_put(writer, functions->records + function->record_start, function->record_size);
    return fits;
}
