/* Reads memory that may not be there, without a fault: the kernel is asked first. Signal-safe. */
#ifndef LIBPROF_SIGNAL_READABLE_H
#define LIBPROF_SIGNAL_READABLE_H

#include "unwind/processor.h"

/* Addresses known to be readable. All zeros is empty. */
struct readable {
    uintptr_t start;
    uintptr_t end;
};

/* Asks the kernel about each page of the range. It changes errno. */
bool memory_is_readable(uintptr_t address, size_t size);

/* Probes the range, and if it is readable makes `known` cover it. */
bool readable_extend(struct readable *known, uintptr_t address, size_t size);

static inline bool readable_covers(struct readable known, uintptr_t address, size_t size)
{
    return address >= known.start && address < known.end && known.end - address >= size;
}

/* The word lies in a frame of the program's, which a sanitizer may have poisoned. */
__attribute__((no_sanitize("address", "alignment"))) static inline uintptr_t
word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

static inline bool readable_word(struct readable *known, uintptr_t address, uintptr_t *word)
{
    if (!readable_covers(*known, address, sizeof *word) &&
        !readable_extend(known, address, sizeof *word))
        return false;
    *word = word_at(address);
    return true;
}

#endif
