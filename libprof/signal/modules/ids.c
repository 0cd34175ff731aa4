#include "libprof/signal/modules/ids.h"

#include "format/block.h"

#include <stdatomic.h>

uint32_t code_id_next(void)
{
    static _Atomic uint64_t issued;
    uint64_t id = MODULE_ID_LIMIT + atomic_fetch_add_explicit(&issued, 1, memory_order_relaxed);
    return id <= CLIENT_ID_MAX ? id : 0;
}

uint64_t thread_id_next(void)
{
    static _Atomic uint64_t issued;
    return FRAME_ID_MAX + UINT64_C(1) + issued++;
}

uint32_t name_id(struct bytes name)
{
    /* Each entry is an id under the hash's high bits. The low bits chose the entry. */
    static _Atomic uint64_t recent[4096];
    uint64_t hash = block_checksum(name);
    _Atomic uint64_t *entry = &recent[hash % (sizeof recent / sizeof *recent)];
    uint64_t tag = hash & ~(uint64_t)FRAME_ID_MAX;
    uint64_t known = *entry;
    if ((known & ~(uint64_t)FRAME_ID_MAX) != tag) {
        known = tag | code_id_next();
        *entry = known;
    }
    return known & FRAME_ID_MAX;
}
