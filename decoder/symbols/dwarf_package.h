/* Takes units out of a .dwp package of split DWARF, which libdw reads only from 0.191 on. */
#ifndef DECODER_SYMBOLS_DWARF_PACKAGE_H
#define DECODER_SYMBOLS_DWARF_PACKAGE_H

#include "decoder/symbols/dwarf_file.h"

/* A memfd that holds the unit as a .dwo file; or -1 if the package does not have it. */
int dwarf_package_extract(const struct dwarf_file *package, uint64_t unit_id);

#endif
