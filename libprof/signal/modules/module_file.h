/* Which file a loaded image came from, and whether a file is still that one. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_MODULE_FILE_H
#define LIBPROF_SIGNAL_MODULES_MODULE_FILE_H

#include "format/record.h"
#include "unwind/image.h"

#include <limits.h>
#include <sys/stat.h>

#define BUILD_ID_SIZE_MAX 64

struct module_file {
    struct module_record record;
    uint64_t build_id_offset; /* in the file */
};

/* Room to work in, which a handler's stack does not have. */
struct module_scratch {
    struct stat status;
    char link[64];
    char path[PATH_MAX];
};

/* Fills in all but the id. The record points into the image and into `scratch`. */
void module_file_describe(const struct image *image, struct module_scratch *scratch,
                          struct module_file *file);

/* A descriptor, or -1 if the file is gone or has changed. A zero must follow the record's path. */
int module_file_open(const struct module_file *file);

#endif
