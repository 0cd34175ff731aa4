/* The layers that a language puts between its user and malloc or a lock, which only pass calls on.
 */
#ifndef DECODER_NAMING_PLUMBING_H
#define DECODER_NAMING_PLUMBING_H

#include "decoder/symbols/symbols.h"
#include "format/metric.h"

/* How many of the chain's innermost frames are such, in a profile of this metric. */
size_t plumbing_depth(enum metric metric, const struct symbol_chain *chain);

#endif
