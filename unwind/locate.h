/* Finds whose code an address is, and the rule for leaving its frame. */
#ifndef UNWIND_LOCATE_H
#define UNWIND_LOCATE_H

#include "unwind/walker.h"

/* Asks the code that runtimes have added, and then the modules. */
struct code_site locate(struct walker *walker, uintptr_t address, bool was_interrupted);

/* All zeros if no module holds `address`. Each is looked up once a walk, not once a frame. */
struct module_span locate_module(struct walk *walk, uintptr_t address);

#endif
