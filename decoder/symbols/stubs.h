/* Code that only jumps elsewhere: PLT stubs and the vDSO's entry points. For either processor. */
#ifndef DECODER_SYMBOLS_STUBS_H
#define DECODER_SYMBOLS_STUBS_H

#include "decoder/symbols/symbol_table.h"

/* The PLT stub that holds the address, under the name of the function that it leads to. */
struct symbol plt_stub_at(const struct elf_file *image, const struct symbol_table *table,
                          uint64_t address);

/*
 * Many kernels' vDSO exports only a jump to each function's body, which has no symbol. This gives
 * the name of the function that jumps to that address, or NULL.
 */
const char *name_of_jump_to(const struct elf_file *image, const struct symbol_table *table,
                            uint64_t address);

#endif
