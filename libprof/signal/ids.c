#include "libprof/signal/ids.h"

#include <stdatomic.h>

uint32_t code_id_next(void)
{
    static _Atomic uint64_t issued;
    uint64_t id = MODULE_ID_LIMIT + atomic_fetch_add_explicit(&issued, 1, memory_order_relaxed);
    return id <= FRAME_ID_MAX ? id : 0;
}
