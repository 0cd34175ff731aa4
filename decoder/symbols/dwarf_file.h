/* Opens DWARF for libdw, so that only the sections that naming needs are inflated. */
#ifndef DECODER_SYMBOLS_DWARF_FILE_H
#define DECODER_SYMBOLS_DWARF_FILE_H

#include "decoder/symbols/elf_file.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Dwarf *dwarf; /* NULL if there is no file, or its DWARF is unusable */
    Elf *elf;
    uint8_t *view; /* a private mapping of the file, followed by its inflated sections */
    size_t view_size;
};

/* `file` may be NULL. */
struct dwarf_file dwarf_file_open(const struct elf_file *file);

/* The section's plain contents; empty if there is none. */
struct bytes dwarf_file_section(const struct dwarf_file *file, const char *name);

void dwarf_file_close(struct dwarf_file *file);

#endif
