/* Builds the profile from the sums: applies the filters, names the code, and merges what is equal.
 */
#ifndef DECODER_LOAD_ASSEMBLE_H
#define DECODER_LOAD_ASSEMBLE_H

#include "decoder/naming/naming.h"

/* `profile` owns the strings of the sums' streams, and is empty otherwise. */
void assemble_profile(struct profile *profile, const struct query *query, const struct sums *sums,
                      struct binaries *binaries, bool omits_waits);

/* Builds no rows, but returns whether the filters admit each of the sums' keys. free() it. */
bool *assemble_verdicts(struct profile *profile, const struct query *query, const struct sums *sums,
                        struct binaries *binaries);

#endif
