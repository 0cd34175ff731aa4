/* Looks a name up among a module's dynamic symbols, as the loader would. */
#ifndef UNWIND_EXPORTS_H
#define UNWIND_EXPORTS_H

#include "unwind/image.h"

/* Its address in the process; 0 if the module does not define it, or has no GNU hash table. */
uintptr_t image_find_export(const struct image *image, const char *name);

#endif
