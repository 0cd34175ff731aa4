/*
 * Fills in the anchor (format/anchor.h). prof record reads it from outside, so that it does not
 * sample time that libprof samples too, and can name the frames of waiting threads.
 */
#include "format/anchor.h"

#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/modules/jit_index.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/run/run.h"
#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/thread.h"

_Static_assert(NAME_SIZE == ANCHOR_TEXT_SIZE && !STATE_IDLE, "as the anchor promises");

__attribute__((section(ANCHOR_SECTION), used)) static struct anchor anchor = {
    .self = &anchor,
    .version = ANCHOR_VERSION,
    .dormant = STATE_DORMANT,
    .state = &libprof_state,
    .program = process_description.program,
    .service = settings.service,
    .host = process_description.host,
    .socket = settings.socket,
    .output = settings.output,
    .jit_index = &jit_index,
    .python_functions = &own_interpreter,
    .module_addresses = &module_address_column,
    .slots = &thread_slot_column,
    .slot_count = &thread_slot_limit,
    .thread = {.is_locked = offsetof(struct thread, locked),
               .tid = offsetof(struct thread, tid),
               .has_name = offsetof(struct thread, naming.by_program),
               .name = offsetof(struct thread, identity.name),
               .labels_size = offsetof(struct thread, identity.labels_size),
               .labels = offsetof(struct thread, identity.labels),
               .stack = offsetof(struct thread, walked.trace)},
};
