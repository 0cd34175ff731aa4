/* Opens DWARF for libdw, so that it inflates only what naming needs and opens no unchecked path. */
#ifndef DECODER_SYMBOLS_DWARF_FILE_H
#define DECODER_SYMBOLS_DWARF_FILE_H

#include "common/array.h"
#include "decoder/symbols/elf_file.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Dwarf *dwarf; /* NULL if there is no file, or its DWARF is unusable */
    Elf *elf;
    ARRAY(void *) inflated;
};

/* `file` may be NULL, and must otherwise stay open until this is closed. */
struct dwarf_file dwarf_file_open(const struct elf_file *file);

void dwarf_file_close(struct dwarf_file *file);

/* The root of a unit's entries. With -gsplit-dwarf they are in a .dwo file, if that is there. */
Dwarf_Die dwarf_file_unit_root(const struct elf_file *file, Dwarf_Die *unit);

#endif
