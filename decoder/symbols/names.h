/* From a linker's symbol to the name that its programmer wrote. free() each result. */
#ifndef DECODER_SYMBOLS_NAMES_H
#define DECODER_SYMBOLS_NAMES_H

#include <stdbool.h>

/*
 * Drops what the toolchain added: a version, glibc's prefix for calls within itself, and the
 * suffixes of a compiler's clones. Dots mean something else in Go, so it is told apart.
 */
char *name_undecorated(const char *symbol, bool go);

/* C++ with its parameters, or Rust without its hash. NULL for any other name. */
char *name_demangled(const char *symbol);

#endif
