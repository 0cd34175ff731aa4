/* Functions whose code was identical, so that the linker or the compiler kept one copy for all. */
#ifndef DECODER_SYMBOLS_FOLDING_H
#define DECODER_SYMBOLS_FOLDING_H

#include "decoder/symbols/names.h"
#include "decoder/symbols/symbol_table.h"

/* Whether the file's linker is one that can fold: gold, lld or mold. */
bool linker_can_fold(const struct elf_file *file);

/* "audit [folded with render]", to free(); or NULL if the function's code is its own. */
char *folded_name(const struct symbol_table *table, const struct symbol *function,
                  enum symbol_dialect dialect, bool linker_folds);

#endif
