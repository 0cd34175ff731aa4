/* With -gsplit-dwarf a binary has only a skeleton of each unit. This finds the rest of it. */
#ifndef DECODER_SYMBOLS_SPLIT_DWARF_H
#define DECODER_SYMBOLS_SPLIT_DWARF_H

#include "decoder/symbols/dwarf_file.h"

/* Where .dwo files and .dwp packages may be, besides the folder that a unit was compiled in. */
struct split_search {
    const char *binary_path; /* as recorded */
    const char *debug_path;  /* of the file that has the skeletons */
    const char *const *directories;
    size_t directory_count;
};

struct split_dwarf;

bool is_skeleton_unit(Dwarf_Die *unit);

/* Never NULL. `skeletons` and the paths must outlive it. */
struct split_dwarf *split_dwarf_open(const struct dwarf_file *skeletons,
                                     const struct split_search *search);

/* The root of the skeleton's entries, valid until closing. False if they were not found. */
bool split_dwarf_root(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root);

void split_dwarf_close(struct split_dwarf *split);

#endif
