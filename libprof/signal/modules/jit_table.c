#include "libprof/signal/modules/jit_table.h"

/*
 * The counts and the roots are sequentially consistent, and pair with jit_reclaim: either it sees
 * this reader's count, or this reader sees the roots that were stored before it looked.
 */
unsigned jit_read_begin(void)
{
    unsigned ticket = atomic_load(&jit_index.epoch) % 2;
    atomic_fetch_add(&jit_index.readers[ticket], 1);
    return ticket;
}

void jit_read_end(unsigned ticket)
{
    atomic_fetch_sub(&jit_index.readers[ticket], 1);
}

bool jit_overlaps(uintptr_t start, size_t size)
{
    const struct jit_code *last =
        jit_tree_floor(atomic_load(&jit_index.by_address), start + size - 1);
    return last && last->start + last->length > start;
}

bool jit_find(uintptr_t address, struct jit_match *match)
{
    const struct jit_code *code = jit_tree_floor(atomic_load(&jit_index.by_address), address);
    if (!code || address - code->start >= code->length)
        return false;
    uint32_t offset = address - code->start;
    match->frame = code->id ? frame_make(code->id, offset) : 0;
    match->rule = jit_rule_at(code, offset);
    return true;
}

static const struct jit_code *code_with_id(uint32_t id)
{
    const struct jit_code *code = jit_tree_floor(atomic_load(&jit_index.by_id), id);
    return code && code->id == id ? code : NULL;
}

bool jit_is_users_code(uint32_t id)
{
    const struct jit_code *code = code_with_id(id);
    return code && !code->is_glue;
}

bool jit_put_record(uint32_t id, struct writer *writer)
{
    const struct jit_code *code = code_with_id(id);
    if (!code || code->record_size > writer->capacity - writer->size)
        return false;
    writer_put(writer, code->rules + code->rule_count, code->record_size);
    return true;
}
