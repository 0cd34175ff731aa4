/* Where one process has its code. The kernel tells of no unmapping, so newer code replaces older.
 */
#ifndef DECODER_OUTSIDE_MODULES_H
#define DECODER_OUTSIDE_MODULES_H

#include "decoder/outside/target/files.h"

struct module {
    uintptr_t start;
    struct code_file *file;
    struct mapping code; /* without its path */
};

/* Starts as all zeros. Both lists ascend. */
struct modules {
    ARRAY(struct module) loaded;
    ARRAY(struct address_range) generated; /* executable, and from no ELF file */
};

/* `tid` is a living thread of the process, if there is one. */
void modules_add(struct modules *modules, struct files *files, pid_t tid,
                 const struct mapping *mapping);

/* Reads them all again from /proc. False, leaving them as they were, if none can be read. */
bool modules_read(struct modules *modules, struct files *files, pid_t tid);

void modules_copy(struct modules *copy, const struct modules *original);

/* Each gives NULL if there is none. A module is found only at the addresses of its code. */
const struct module *modules_at(const struct modules *modules, uintptr_t address);
const struct module *modules_named(const struct modules *modules, const char *prefix);

bool modules_is_generated(const struct modules *modules, uintptr_t address);

/* An address in the process, less the same address in the file. */
static inline uintptr_t module_bias(const struct module *module)
{
    return module->start - module->file->image.start;
}

/* Other mappings can lie between its segments, as the vDSO does within the loader on Arm. */
static inline struct address_range module_code(const struct module *module)
{
    struct address_range linked = module->file->code;
    return (struct address_range){module_bias(module) + linked.start, linked.size};
}

static inline struct image module_image(const struct module *module)
{
    struct image image = module->file->image;
    image.start = image.search_table.start = module->start;
    image.bias = module_bias(module);
    return image;
}

void modules_free(struct modules *modules, struct files *files);

#endif
