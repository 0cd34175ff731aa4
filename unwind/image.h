/* A loaded ELF module, read through its program headers. */
#ifndef UNWIND_IMAGE_H
#define UNWIND_IMAGE_H

#include "unwind/view.h"

#include <elf.h>

struct image {
    uintptr_t start; /* of its first page */
    uintptr_t size;
    uintptr_t bias; /* an address in the process, less the same address in the file */
    const Elf64_Phdr *segments;
    size_t segment_count;
    const char *name;  /* the loader's, which may be relative */
    struct bytes file; /* where its segments are read; empty if it is loaded in this process */
    struct view search_table; /* made by search_table_add, or empty */
};

/* Describes the module that `file` gives when it is loaded at `start`. False if it is not ELF. */
bool image_from_file(struct image *image, struct bytes file, uintptr_t start);

struct address_range {
    uintptr_t start;
    size_t size;
};

static inline bool address_range_holds(struct address_range range, uintptr_t address)
{
    return address - range.start < range.size;
}

/* The pages from the first to the last loaded segment that has all of these PF_* flags. */
struct address_range image_extent(const struct image *image, uint32_t flags);

/* The loaded segment that holds `address`, if it has all of these flags; else nothing. */
struct view image_segment_at(const struct image *image, uintptr_t address, uint32_t flags);

/* Each is empty if the file has none. */
struct view image_eh_frame_header(const struct image *image);
struct bytes image_build_id(const struct image *image, uint64_t *file_offset);

#endif
