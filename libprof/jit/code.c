#include "libprof/jit/code.h"

#include "format/record.h"
#include "libprof/signal/modules/ids.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define NAME_SIZE_MAX   1024
#define MODULE_SIZE_MAX 255
#define FILE_SIZE_MAX   1024
#define TABLE_COUNT_MAX (1u << 24)

/* A bound on all of a code record but its strings and lines: header, integers, lengths, padding. */
#define RECORD_OVERHEAD 48

static bool is_rule_table(const struct prof_frame_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!rules || rules[i].base < PROF_FRAME_SP || rules[i].base > PROF_FRAME_UNKNOWN)
            return false;
        if (i && rules[i].offset < rules[i - 1].offset)
            return false;
    }
    return true;
}

static bool is_line_table(const struct prof_line *lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!lines || (i && lines[i].offset < lines[i - 1].offset))
            return false;
    return true;
}

static int check(const struct prof_code *code)
{
    if (code->length == 0 || code->length - 1 > UINTPTR_MAX - (uintptr_t)code->start)
        return -EINVAL;
    if (code->length > UINT32_MAX || MAX(code->rule_count, code->line_count) > TABLE_COUNT_MAX)
        return -E2BIG;
    bool valid = is_rule_table(code->rules, code->rule_count) &&
                 is_line_table(code->lines, code->line_count);
    return valid ? 0 : -EINVAL;
}

/* Cuts the text to `limit` bytes, but never inside a UTF-8 character. */
static struct bytes cut(const char *text, size_t limit)
{
    size_t size = text ? strnlen(text, limit) : 0;
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return bytes_of(text, size);
}

/* Keeps every entry, or every second, third... as the room allows. */
static void put_lines(struct writer *writer, const struct prof_code *code)
{
    size_t stride = 1 + code->line_count / writer->capacity;
    do {
        *writer = writer_over(writer->data, writer->capacity);
        for (size_t i = 0; i < code->line_count && !writer->failed; i += stride) {
            writer_varint(writer, code->lines[i].offset);
            writer_varint(writer, code->lines[i].line);
        }
        stride += 1 + stride / 4;
    } while (writer->failed);
}

static void put_record(struct writer *writer, uint32_t id, const struct prof_code *code)
{
    struct code_record record = {
        .id = id,
        .address = (uintptr_t)code->start,
        .size = code->length,
        .line = MIN(code->line, UINT32_MAX),
        .name = cut(code->name, NAME_SIZE_MAX),
        .module = cut(code->module, MODULE_SIZE_MAX),
        .file = cut(code->file, FILE_SIZE_MAX),
    };
    uint8_t line_bytes[CODE_RECORD_SIZE_MAX];
    size_t taken = RECORD_OVERHEAD + record.name.size + record.module.size + record.file.size;
    struct writer lines = writer_over(line_bytes, sizeof line_bytes - taken);
    put_lines(&lines, code);
    record.lines = writer_bytes(&lines);
    record_put_code(writer, &record);
}

/* An offset that does not fit leaves the caller unknown. */
static void add_saved_links(struct jit_code *copy, const int32_t *saved_links)
{
    for (size_t i = 0; i < copy->rule_count; i++) {
        struct prof_frame_rule *rule = &copy->rules[i];
        int64_t link = saved_links      ? saved_links[i]
                       : rule->saved_fp ? (int64_t)rule->saved_fp + WORD_SIZE
                                        : 0;
        rule->base |= (uint32_t)link << JIT_BASE_BITS;
        if ((int32_t)rule->base >> JIT_BASE_BITS != link)
            rule->base = PROF_FRAME_UNKNOWN;
    }
}

int jit_code_create(const struct prof_code *given, struct jit_code **created)
{
    if (!given || given->size < offsetof(struct prof_code, name))
        return -EINVAL;
    struct prof_code code = {0};
    memcpy(&code, given, MIN(given->size, sizeof code) / sizeof(size_t) * sizeof(size_t));
    int error = check(&code);
    if (error)
        return error;

    uint8_t record_bytes[CODE_RECORD_SIZE_MAX];
    struct writer record = writer_over(record_bytes, sizeof record_bytes);
    uint32_t id = 0;
    if (code.name) {
        id = code_id_next();
        if (id == 0)
            return -ENOSPC;
        put_record(&record, id, &code);
    }

    size_t rules_size = code.rule_count * sizeof *code.rules;
    struct jit_code *copy = malloc(sizeof *copy + rules_size + record.size);
    if (!copy)
        return -ENOMEM;
    *copy = (struct jit_code){
        .start = (uintptr_t)code.start,
        .length = code.length,
        .id = id,
        .record_size = record.size,
        .is_glue = code.flags & PROF_CODE_GLUE,
        .rule_count = code.rule_count,
    };
    struct writer tail = writer_over(copy->rules, rules_size + record.size);
    writer_put(&tail, code.rules, rules_size);
    writer_put(&tail, record.data, record.size);
    if (HAS_LINK_REGISTER)
        add_saved_links(copy, code.saved_links);
    *created = copy;
    return 0;
}
