/*
 * The Python functions that walks have met, each under an id that is never reused. A function is
 * its name, file and first line, and not the code object, which can be freed and made again.
 * Any number of threads may use a table at once, and none ever waits.
 */
#ifndef UNWIND_PYTHON_FUNCTIONS_H
#define UNWIND_PYTHON_FUNCTIONS_H

#include "format/record.h"

#include <stdatomic.h>

/* Ids that no module reaches. */
#define PYTHON_FIRST_ID      (1u << 23)
#define PYTHON_FUNCTIONS_MAX 65000
#define PYTHON_RECENT_FRAMES 8192

/* A longer name or path is cut. */
#define PYTHON_TEXT_SIZE_MAX   1024
#define PYTHON_RECORD_SIZE_MAX (4 * PYTHON_TEXT_SIZE_MAX)

/* It starts as all zeros, and is touched only as far as it is used. */
struct python_functions {
    _Atomic uint32_t count;
    _Atomic uint32_t records_size;
    /* Frames by a hash of their instruction. A torn entry fails its check, and is a miss. */
    struct recent_frame {
        _Atomic uint64_t frame;
        _Atomic uint64_t check; /* the hash, exclusive-or the frame */
    } recent[PYTHON_RECENT_FRAMES];
    _Atomic uint16_t by_hash[2 * (UINT16_MAX + 1)]; /* an index plus one */
    struct python_function {
        uint64_t hash;
        uint32_t record_start;
        uint32_t record_size;
    } entries[PYTHON_FUNCTIONS_MAX];
    uint8_t records[PYTHON_FUNCTIONS_MAX * 256];
};

static inline bool id_is_python(uint32_t id)
{
    return id - PYTHON_FIRST_ID < PYTHON_FUNCTIONS_MAX;
}

/* Once the table is full, all further functions share "[Python function past the limit]". */
uint32_t python_function_id(struct python_functions *functions, struct bytes name,
                            struct bytes file, uint32_t first_line);

/* Appends the code record of an id that a walk has given. False if it does not fit. */
bool python_function_put_record(const struct python_functions *functions, uint32_t id,
                                struct writer *writer);

#endif
