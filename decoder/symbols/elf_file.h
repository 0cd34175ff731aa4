/* An ELF file opened through libbfd, from a path that cannot be trusted. */
#ifndef DECODER_SYMBOLS_ELF_FILE_H
#define DECODER_SYMBOLS_ELF_FILE_H

#include "config.h" /* bfd.h insists on it */

#include "format/cursor.h"

#include <bfd.h>
#include <elf.h>
#include <sys/stat.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

struct elf_file {
    bfd *bfd;
    char *path;
    int descriptor;
    struct stat status; /* of the file as it was found */
    bool rebuilt;       /* from its segments, since it had no section headers */
    struct bytes contents;
    struct bytes build_id;
};

struct elf_section {
    uint64_t address;
    struct bytes contents; /* as they lie in the file; empty if it has none */
};

/* NULL with errno set on failure: ENOEXEC if the path is there but is no ELF file. */
struct elf_file *elf_file_open(const char *path);

/* Likewise, from a descriptor that it takes over, or -1. */
struct elf_file *elf_file_adopt(int descriptor, const char *path);

void elf_file_close(struct elf_file *file);

struct elf_section elf_file_section(const struct elf_file *file, const char *name);

/* The section of code that holds the address, or an empty one. */
struct elf_section elf_file_code_at(const struct elf_file *file, uint64_t address);

/* False for a separate debug file, whose sections of code are only headers. */
bool elf_file_has_code(const struct elf_file *file);

bool elf_file_has_symbol_table(const struct elf_file *file);

bool elf_file_has_dwarf(const struct elf_file *file);

/* The pointer that is stored at an address, as the loader would leave it with no bias; or 0. */
uint64_t elf_file_pointer_at(const struct elf_file *file, struct elf_section section,
                             uint64_t address);

/* Searches a section of relocations for the one that applies to the address. */
bool elf_find_relocation(struct elf_section section, uint64_t address, Elf64_Rela *relocation);

/* The section from that address to its end; a failed cursor if the address is outside. */
struct cursor elf_section_cursor(struct elf_section section, uint64_t address);

#endif
