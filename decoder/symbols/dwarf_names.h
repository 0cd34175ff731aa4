/* The names of functions as DWARF has them. */
#ifndef DECODER_SYMBOLS_DWARF_NAMES_H
#define DECODER_SYMBOLS_DWARF_NAMES_H

#include "decoder/symbols/text_cache.h"

#include <elfutils/libdw.h>

/* The entry that declares a function, given an inlined or out-of-line copy of it. */
Dwarf_Die declaration_of(Dwarf_Die *function);

/* The entry that has the function's file and line. For g++'s lambdas, that is their class. */
Dwarf_Die located_entry_of(Dwarf_Die *function);

/*
 * The function's linker symbol; or NULL if it has no name at all. GCC records none for C++ that is
 * private to its file, which gets its name with the scopes around it:
 * ns::f::{lambda#2}::operator().
 */
const char *name_of_function(Dwarf_Die *function, struct text_cache *cache);

#endif
