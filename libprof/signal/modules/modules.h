/*
 * The ELF modules that walks have met, each under an id that is never reused. Signal-safe.
 *
 * An id stands for a file's contents and name, not for an address: a library that is loaded again
 * has its old id, wherever it lands, and another library in its place has a new one.
 */
#ifndef LIBPROF_SIGNAL_MODULES_MODULES_H
#define LIBPROF_SIGNAL_MODULES_MODULES_H

#include "format/anchor.h"
#include "libprof/signal/modules/module_file.h"
#include "unwind/address_space.h"

/* Further modules are still walked through, but their frames are bare addresses. */
#define MODULES_MAX 8192

/* Notes the modules that cannot be unloaded. Not for a handler. */
void modules_init(void);

/* Gives every loaded module its id and its path now, while /proc can be read. Not for a handler. */
void modules_identify_loaded(void);

/* Appends the module's record. False if it does not fit or there is no such module. */
bool module_put_record(uint32_t id, struct writer *writer);

/* A close-on-exec descriptor of the very file that was loaded, or of a partial copy; or -1. */
int module_open(uint32_t id);

/*
 * The module that holds `address`, which gets an id at first sight; or all zeros. With `is_guess`,
 * the address may be a stale word of the stack. Another thread may then have unmapped the module,
 * though the loader still lists it.
 */
struct module_span module_find(uintptr_t address, bool is_guess, struct module_scratch *scratch);

/* The same for the address of a variable. */
struct module_span module_find_data(uintptr_t address, struct module_scratch *scratch);

/* The headers of the module that holds `address`. */
bool module_image(uintptr_t address, struct module_scratch *scratch, struct image *image);

/* For the anchor: where each module was first met. */
extern const struct anchor_column module_address_column;

#endif
