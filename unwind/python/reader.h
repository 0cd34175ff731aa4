/*
 * Reads the interpreter's memory. A thread can be stopped in the middle of changing it, so any
 * pointer may be wild: each page is checked with the address space before it is read.
 */
#ifndef UNWIND_PYTHON_READER_H
#define UNWIND_PYTHON_READER_H

#include "unwind/address_space.h"
#include "unwind/processor.h"
#include "unwind/python/layout.h"

#define READER_PAGES 64

struct python_reader {
    struct address_space *space;
    const struct python *python;
    bool failed; /* a read has failed, and returned 0 */
    uintptr_t pages[READER_PAGES];
    const uint8_t *contents[READER_PAGES];
};

static inline void reader_begin(struct python_reader *reader, struct address_space *space,
                                const struct python *python)
{
    memset(reader, 0, offsetof(struct python_reader, contents));
    reader->space = space;
    reader->python = python;
}

/* An unsigned number of 1, 2, 4 or 8 bytes, which must be aligned to its size. */
static inline uint64_t read_number(struct python_reader *reader, uintptr_t address, size_t size)
{
    uintptr_t page = address & -PAGE_BYTES;
    size_t slot = page / PAGE_BYTES % READER_PAGES;
    if (reader->pages[slot] != page || !page || address % size) {
        struct view view = {0};
        if (address % size || !page ||
            !reader->space->read(reader->space, &view, page, PAGE_BYTES)) {
            reader->failed = true;
            return 0;
        }
        reader->pages[slot] = page;
        reader->contents[slot] = view_from(view, page).data;
    }
    struct view view = {page, PAGE_BYTES, reader->contents[slot]};
    uint64_t word = view_word(view, address & -sizeof word) >> address % sizeof word * 8;
    return size == sizeof word ? word : word & ((UINT64_C(1) << size * 8) - 1);
}

static inline uint64_t read_small_field(struct python_reader *reader, uintptr_t object,
                                        enum python_field field, size_t size)
{
    return read_number(reader, object + reader->python->offsets[field], size);
}

static inline uintptr_t read_field(struct python_reader *reader, uintptr_t object,
                                   enum python_field field)
{
    return read_small_field(reader, object, field, sizeof(uintptr_t));
}

#endif
