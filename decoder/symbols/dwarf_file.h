/* Opens DWARF for libdw, so that it inflates only what naming needs and opens no unchecked path. */
#ifndef DECODER_SYMBOLS_DWARF_FILE_H
#define DECODER_SYMBOLS_DWARF_FILE_H

#include "decoder/symbols/elf_file.h"

#include <elfutils/libdw.h>

/* NULL if the file is NULL or its DWARF is unusable. It must be closed before the file is. */
Dwarf *dwarf_file_open(const struct elf_file *file);

void dwarf_file_close(Dwarf *dwarf);

/* The root of a unit's entries. With -gsplit-dwarf they are in a .dwo file, if that is there. */
Dwarf_Die dwarf_file_unit_root(const struct elf_file *file, Dwarf_Die *unit);

#endif
