/* Encodes a pack as the payload of a packed block. */
#ifndef FORMAT_PACKER_H
#define FORMAT_PACKER_H

#include "format/pack.h"

/* Scratch memory, kept from one block to the next. */
struct packer;

struct packer *packer_new(void);
void packer_free(struct packer *packer);

/* For packs of text: compresses at this level of zstd, and not in the way that suits samples. */
void packer_set_level(struct packer *packer, int level);

/* A pack with no samples is dated `now`. The result is valid until the next call. */
struct bytes packer_encode(struct packer *packer, const struct pack *pack, uint64_t now);

#endif
