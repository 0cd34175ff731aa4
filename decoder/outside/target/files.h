/*
 * The ELF files that the sampled processes run, each opened once. A file is reached through its
 * process, so it is the right one in a container or a chroot, and after an upgrade.
 */
#ifndef DECODER_OUTSIDE_FILES_H
#define DECODER_OUTSIDE_FILES_H

#include "decoder/outside/kernel/proc.h"
#include "decoder/outside/stack/go_table.h"
#include "format/record.h"
#include "unwind/image.h"

struct code_file {
    uint64_t device; /* as the process's mapping has them */
    uint64_t inode;
    int64_t changed_at; /* a file that is overwritten keeps its inode */
    unsigned users;
    bool was_sent;               /* to profd, for naming */
    int descriptor;              /* -1 if the contents were copied from the process's memory */
    struct image image;          /* at its link address */
    struct module_record record; /* its id is 0 until a stack reaches the file */
    struct go_table go;
};

/* Starts as all zeros. */
struct files {
    ARRAY(struct code_file *) open;
    ARRAY(struct code_file *) by_id; /* from id 1 */
};

/* Adds a user to the file of this mapping of the thread `tid`. NULL if it is not ELF. */
struct code_file *files_get(struct files *files, pid_t tid, const struct mapping *mapping);

/* Closes the file if it has no user left, is in no sample and is unlikely to be needed again. */
void files_release(struct files *files, struct code_file *file);

/* Its id in every stream. 0 if the ids have run out. */
uint32_t files_id(struct files *files, struct code_file *file);

/* Where the file starts in a process that has this mapping of its code. False if it has none. */
bool file_start(const struct code_file *file, const struct mapping *mapping, uintptr_t *start);

/* A section, at its link address. It is empty if there is none. */
struct view file_section(const struct code_file *file, const char *name);

void files_free(struct files *files);

#endif
