/*
 * The ELF files that the processes run, each known once however many run it. Only a file's headers
 * are read, until a stack reaches it.
 */
#ifndef DECODER_OUTSIDE_FILES_H
#define DECODER_OUTSIDE_FILES_H

#include "decoder/outside/kernel/proc.h"
#include "decoder/symbols/go_table.h"
#include "format/record.h"
#include "unwind/image.h"

struct code_file {
    uint64_t device; /* as the process's mapping has them */
    uint64_t inode;
    int64_t changed_at; /* a file that is overwritten keeps its inode */
    char *path;
    unsigned users;
    bool is_from_memory;       /* it could not be opened, so the process's copy was read */
    struct image image;        /* at its link address */
    struct address_range code; /* likewise */

    /* These are complete once it is loaded. */
    bool is_loaded;
    bool was_sent; /* to profd, for naming */
    int descriptor;
    struct module_record record; /* its id is the same in every stream; 0 if ids have run out */
    struct go_table go;
};

/* Starts as all zeros. */
struct files {
    ARRAY(struct code_file *) known;
    ARRAY(struct code_file *) by_id; /* from id 1 */
    uint64_t copied;                 /* bytes */
};

/* Adds a user to the file of this mapping of the thread `tid`. NULL if it is not ELF. */
struct code_file *files_get(struct files *files, pid_t tid, const struct mapping *mapping);
void files_release(struct files *files, struct code_file *file);

/* Unless that is done. The mapping is one that gave the file; its path is not used. */
void files_load(struct files *files, struct code_file *file, pid_t tid, struct mapping mapping);

/* Where the file starts in a process that has this mapping of its code. False if it has none. */
bool file_start(const struct code_file *file, const struct mapping *mapping, uintptr_t *start);

/* A section of a loaded file, at its link address. It is empty if there is none. */
struct view file_section(const struct code_file *file, const char *name);

void files_free(struct files *files);

#endif
