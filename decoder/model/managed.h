/*
 * The managed view: only a runtime's own functions. Native time goes to the nearest such caller, or
 * where there is none, to one of the plain rows [collector], [compiler] and [native code].
 */
#ifndef DECODER_MODEL_MANAGED_H
#define DECODER_MODEL_MANAGED_H

#include "decoder/model/profile.h"

/* ROLE_COLLECTOR or ROLE_COMPILER for a runtime's thread of that kind; otherwise ROLE_NATIVE. */
enum location_role managed_role_of_thread(const char *name);

/* The same for a native function, which can also be ROLE_ANONYMOUS. */
enum location_role managed_role_of_function(const char *name);

/* Whether any sample has a managed function. */
bool managed_exists(const struct profile *profile);

/*
 * Whether a report should choose the managed view by itself. It should if most of the profile is
 * managed, and one module's nameless code would top the list of functions. Returns that module, or
 * NULL.
 */
const struct profile_module *managed_should_lead(const struct profile *profile);

/* Adds the plain rows' locations, unless the profile has them. */
void managed_add_plain_rows(struct profile *profile);

/* Trims a stack in place, and gives its new depth. `thread` is a name, or NULL. */
size_t managed_trim(struct profile *profile, uint32_t *locations, size_t depth, const char *thread);

/* The row's stack in the managed view. This adds to the profile's stacks. */
uint32_t managed_stack(struct profile *profile, const struct profile_row *row);

/* Turns a whole profile into its managed view. */
void managed_apply(struct profile *profile);

#endif
