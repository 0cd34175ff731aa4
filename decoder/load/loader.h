/*
 * Makes one profile of all that is read through its source.
 *
 *     struct loader *loader = loader_new(query, NULL);
 *     source_read_memory(loader_source(loader), bytes);
 *     struct profile *profile = loader_finish(loader, NULL);
 */
#ifndef DECODER_LOAD_LOADER_H
#define DECODER_LOAD_LOADER_H

#include "decoder/input/source.h"
#include "decoder/load/levels.h"
#include "decoder/naming/binaries.h"
#include "decoder/query/query.h"
#include "decoder/samples/ordinals.h"

struct loader;

/* What the loaders that read the earlier parts of an input have seen. Starts as all zeros. */
struct loader_memory {
    struct ordinals ordinals;
    struct heaps heaps;
};

/* `earlier` is NULL unless the input is read in parts. */
struct loader *loader_new(const struct query *query, struct loader_memory *earlier);

struct source *loader_source(struct loader *loader);

/* Frees the loader. With no `binaries` it opens no file, and their code stays unnamed. */
struct profile *loader_finish(struct loader *loader, struct binaries *binaries);

#endif
