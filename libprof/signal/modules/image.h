/* An ELF file as it lies in memory, read through its program headers. Signal-safe. */
#ifndef LIBPROF_SIGNAL_IMAGE_H
#define LIBPROF_SIGNAL_IMAGE_H

#include "format/cursor.h"

#include <elf.h>

struct image {
    uintptr_t start; /* of its first page */
    uintptr_t size;
    uintptr_t bias; /* an address in the process, less the same address in the file */
    const Elf64_Phdr *segments;
    size_t segment_count;
    const char *name; /* the loader's, which may be relative */
};

/* Finds the program headers from the ELF header at `start`. False if there is none. */
bool image_read_headers(struct image *image);

/* The pages from the first to the last loaded segment that has all of these PF_* flags. */
struct bytes image_extent(const struct image *image, uint32_t flags);

/* The loaded segment that holds `address`, if it has all of these flags; else nothing. */
struct bytes image_segment_at(const struct image *image, uintptr_t address, uint32_t flags);

/* Each is empty if the file has none. */
struct bytes image_eh_frame_header(const struct image *image);
struct bytes image_build_id(const struct image *image, uint64_t *file_offset);

#endif
