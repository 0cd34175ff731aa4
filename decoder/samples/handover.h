/* Settles the accounts of a process that passed between libprof and the outside sampler. */
#ifndef DECODER_SAMPLES_HANDOVER_H
#define DECODER_SAMPLES_HANDOVER_H

#include "decoder/samples/account.h"
#include "decoder/samples/streams.h"

/* `accounts` has one closed account for each stream. */
void handover_settle(const struct streams *streams, struct stream_account *accounts);

#endif
