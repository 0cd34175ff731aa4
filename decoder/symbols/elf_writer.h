/* Makes small ELF files in memory, for libraries that read nothing else. */
#ifndef DECODER_SYMBOLS_ELF_WRITER_H
#define DECODER_SYMBOLS_ELF_WRITER_H

#include "common/bytes.h"

#include <elf.h>

struct new_section {
    const char *name;
    struct bytes contents;
    Elf64_Shdr header; /* its name, offset and size are filled in; type 0 is SHT_PROGBITS */
};

/* A memfd that holds the sections, numbered from 1, for the machine of `model`. -1 on failure. */
int elf_write(const Elf64_Ehdr *model, const struct new_section *sections, size_t count);

#endif
