/* Tells whether this process's memory can be read, without a fault. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_READABLE_H
#define LIBPROF_SIGNAL_MODULES_READABLE_H

#include "unwind/view.h"

/* Asks the kernel about each page of the range. */
bool memory_is_readable(uintptr_t address, size_t size);

/* If the range is readable, makes `known` cover its pages, and what it covered if that adjoins. */
bool readable_extend(struct view *known, uintptr_t address, size_t size);

#endif
