/* The handler's side of the code that runtimes have added: lock-free, and all signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_JIT_TABLE_H
#define LIBPROF_SIGNAL_MODULES_JIT_TABLE_H

#include "format/record.h"
#include "libprof/signal/modules/jit_index.h"

/* What is found between these two is not freed meanwhile. Pass on what the first returns. */
unsigned jit_read_begin(void);
void jit_read_end(unsigned ticket);

struct jit_match {
    uint64_t frame; /* 0 if the range has only rules, and its module's symbols name it */
    struct prof_frame_rule rule;
};

static inline bool jit_is_empty(void)
{
    return !atomic_load(&jit_index.by_address);
}

/* Whether any added code lies in this range. */
bool jit_overlaps(uintptr_t start, size_t size);

bool jit_find(uintptr_t address, struct jit_match *match);

/* Whether this is the id of named code that is not glue. */
bool jit_is_users_code(uint32_t id);

/* Appends the record of a frame's code. False if it does not fit or the code is gone. */
bool jit_put_record(uint32_t id, struct writer *writer);

#endif
