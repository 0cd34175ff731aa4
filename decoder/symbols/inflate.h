/* Inflates compressed ELF sections. libelf takes thrice as long, and before 0.189 knows no zstd. */
#ifndef DECODER_SYMBOLS_INFLATE_H
#define DECODER_SYMBOLS_INFLATE_H

#include <libelf.h>

/*
 * Makes a section with SHF_COMPRESSED read as a plain one. Gives the memory that now holds it, to
 * free() after elf_end; or NULL, with the section as it was.
 */
void *inflate_section(Elf_Scn *section);

#endif
