/* Finds the files of a recorded binary, and accepts only those proven to be of the same build. */
#ifndef DECODER_SYMBOLS_LOCATE_H
#define DECODER_SYMBOLS_LOCATE_H

#include "decoder/symbols/elf_file.h"
#include "decoder/symbols/symbols.h"

#define VDSO_PATH "[vdso]"

/* Each is NULL if it was not found. One file may serve in several roles. */
struct binary_files {
    struct elf_file *image;   /* the code that ran */
    struct elf_file *symbols; /* a full symbol table */
    struct elf_file *dwarf;
    struct elf_file *shared_dwarf; /* what dwz moved out of `dwarf` */
    struct elf_file *mini_symbols; /* the image's MiniDebugInfo, if there is no full table */
    bool lacks_shared_dwarf;
    bool from_memory; /* the image, if there is one, is a copy of the process's memory */
    int path_error;   /* errno from the recorded path; 0 if an ELF file, right or wrong, is there */
};

struct binary_files locate_binary(const struct binary_identity *identity,
                                  const struct symbol_search *search);

/* The best that the files can give. */
enum name_quality binary_files_quality(const struct binary_files *files);

void binary_files_close(struct binary_files *files);

#endif
