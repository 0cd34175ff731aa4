/* Gives places their names once all input is read: each binary is opened and asked once. */
#ifndef DECODER_INPUT_NAMING_H
#define DECODER_INPUT_NAMING_H

#include "decoder/input/binaries.h"
#include "decoder/input/query.h"
#include "decoder/input/sums.h"

/*
 * Enters in the profile a location for each place that is `wanted`, and gives them by place, for
 * the caller to free. With no `binaries` no file is opened, and their code has no names.
 */
uint32_t *naming_locate(struct profile *profile, const struct query *query, const struct sums *sums,
                        const bool *wanted, struct binaries *binaries);

#endif
