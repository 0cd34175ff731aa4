/* MiniDebugInfo: a compressed ELF file of symbols, which Fedora's stripped binaries carry. */
#ifndef DECODER_SYMBOLS_MINI_DEBUG_INFO_H
#define DECODER_SYMBOLS_MINI_DEBUG_INFO_H

#include "decoder/symbols/elf_file.h"

/* NULL if the image has none. Its table leaves out the functions that the image exports. */
struct elf_file *mini_debug_info_open(const struct elf_file *image);

#endif
