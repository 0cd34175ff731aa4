/* Which file a loaded image came from, and whether a file is still that one. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_MODULE_FILE_H
#define LIBPROF_SIGNAL_MODULES_MODULE_FILE_H

#include "format/record.h"
#include "unwind/image.h"

#include <limits.h>
#include <sys/stat.h>

#define BUILD_ID_SIZE_MAX 64
#define LINK_SIZE         64 /* of a name in /proc/PID/map_files */

/* The kernel's page size, which may be more than PAGE_BYTES. modules_init sets it. */
extern uintptr_t mapping_granule;

struct module_file {
    struct module_record record;
    uint64_t build_id_offset;     /* in the file */
    struct address_range mapping; /* one that /proc/PID/map_files lists */
    int descriptor;               /* the program's own, through which it loaded the file; or -1 */
};

/* Room to work in, which a handler's stack does not have. */
struct module_scratch {
    struct address_range gap; /* for loader_find */
    struct stat status;
    char link[LINK_SIZE];
    char path[PATH_MAX];
};

/* Fills in all but the id. The record points into the image and into `scratch`. */
void module_file_describe(const struct image *image, struct module_scratch *scratch,
                          struct module_file *file);

/* A descriptor, or -1 if the file is gone or has changed. A zero must follow the record's path. */
int module_file_open(const struct module_file *file);

/* The same, but where the file cannot be had, gives what module_copy makes of its memory. */
int module_file_open_or_copy(const struct module_file *file);

#endif
