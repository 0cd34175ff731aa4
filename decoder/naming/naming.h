/* Gives addresses their names once all input is read: each binary is opened and asked once. */
#ifndef DECODER_NAMING_NAMING_H
#define DECODER_NAMING_NAMING_H

#include "decoder/naming/binaries.h"
#include "decoder/query/query.h"
#include "decoder/samples/sums.h"

/*
 * Enters in the profile a location for each of the sums' addresses that is `wanted`, and gives them
 * by address, to free(). With no `binaries` no file is opened, and their code has no names.
 */
uint32_t *naming_locate(struct profile *profile, const struct query *query, const struct sums *sums,
                        const bool *wanted, struct binaries *binaries);

#endif
