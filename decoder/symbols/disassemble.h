/* Machine code as text, through libopcodes. */
#ifndef DECODER_SYMBOLS_DISASSEMBLE_H
#define DECODER_SYMBOLS_DISASSEMBLE_H

#include "decoder/symbols/elf_file.h"
#include "decoder/symbols/symbols.h"

/* As binary_disassemble. */
bool disassemble(const struct elf_file *image, uint64_t start, uint64_t size,
                 instruction_receiver *receive, void *context);

#endif
