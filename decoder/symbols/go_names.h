/* Names from the table of functions that the Go runtime carries, which survives stripping. */
#ifndef DECODER_SYMBOLS_GO_NAMES_H
#define DECODER_SYMBOLS_GO_NAMES_H

#include "decoder/symbols/symbol_table.h"

bool is_go_binary(const struct elf_file *file);

/* Whether the file has a table in the layout of Go 1.18 and later. */
bool go_names_exist(const struct elf_file *file);

void go_names_read(struct symbol_table *table, const struct elf_file *file);

#endif
