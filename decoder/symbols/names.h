/* From a linker's symbol to the name that its programmer wrote. free() each result. */
#ifndef DECODER_SYMBOLS_NAMES_H
#define DECODER_SYMBOLS_NAMES_H

#include <stdbool.h>

/* Languages whose symbols cannot be told from C's by looking at them. */
enum symbol_dialect {
    DIALECT_PLAIN,
    DIALECT_GO,
    DIALECT_ADA,
};

/*
 * Drops what the toolchain added: a version, glibc's prefix for calls within itself, and the
 * suffixes of a compiler's clones.
 */
char *name_undecorated(const char *symbol, enum symbol_dialect dialect);

/* C++ and D with their parameters, Rust without its hash, or Ada. NULL for any other name. */
char *name_demangled(const char *symbol, enum symbol_dialect dialect);

/* What the symbol is shown as: both of those steps. */
char *name_shown(const char *symbol, enum symbol_dialect dialect);

/* Whether the symbol is in the mangling of C++, Rust or D. */
bool name_is_mangled(const char *symbol);

#endif
