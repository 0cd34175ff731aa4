#include "libprof/signal/program/action_table.h"

#include <stdatomic.h>

/* A writer fills the version that is not in use, and then increments `writes` to publish it. */
static struct entry {
    _Atomic unsigned writes;
    struct version {
        signal_handler *_Atomic handler;
        _Atomic signal_mask mask;
        _Atomic int flags;
    } versions[2];
} entries[NSIG];

NO_THREAD_STORAGE struct program_action action_table_read(int number)
{
    const struct entry *entry = &entries[number];
    for (;;) {
        unsigned writes = entry->writes;
        const struct version *version = &entry->versions[writes % 2];
        struct program_action action = {version->handler, version->mask, version->flags};
        if (writes == entry->writes)
            return action;
    }
}

void action_table_write(int number, struct program_action action)
{
    struct entry *entry = &entries[number];
    struct version *version = &entry->versions[(entry->writes + 1) % 2];
    version->handler = action.handler;
    version->mask = action.mask;
    version->flags = action.flags;
    entry->writes++;
}

void action_table_reset(int number)
{
    struct entry *entry = &entries[number];
    entry->versions[entry->writes % 2].handler = (void *)SIG_DFL;
}
