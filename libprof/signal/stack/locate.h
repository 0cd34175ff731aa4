/* Finds whose code an address is, and the rule for leaving its frame. Signal-safe. */
#ifndef LIBPROF_SIGNAL_LOCATE_H
#define LIBPROF_SIGNAL_LOCATE_H

#include "libprof/signal/stack/rule_cache.h"
#include "libprof/signal/stack/unwind.h"

struct place {
    uint64_t frame; /* as the sample will have it */
    union rule rule;
};

/* Asks the code that runtimes have added, and then the modules. */
struct place locate(struct unwinder *unwinder, uintptr_t address);

/* All zeros if no module holds `address`. Each is checked once a walk, not once a frame. */
struct module_span locate_module(struct unwinder *unwinder, uintptr_t address);

/* Whether a runtime has added code, or rules, anywhere within the module. */
bool has_runtime_code(struct module_span module);

#endif
