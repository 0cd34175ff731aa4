/* What a code object says of itself: its names, and the line of each instruction. */
#ifndef UNWIND_PYTHON_CODE_H
#define UNWIND_PYTHON_CODE_H

#include "format/writer.h"
#include "unwind/python/reader.h"

bool python_is_code(struct python_reader *reader, uintptr_t object);

/* Appends a string as UTF-8, as far as it fits. */
void python_put_text(struct python_reader *reader, uintptr_t text, struct writer *writer);

/* The hash that a string remembers, which an interned one always has. */
uint64_t python_text_hash(struct python_reader *reader, uintptr_t text);

/* The line of the instruction with this index; for one that has none, the line before it. */
uint32_t python_line_at(struct python_reader *reader, uintptr_t code, int64_t instruction);

#endif
