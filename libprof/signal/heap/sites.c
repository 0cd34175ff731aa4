#include "libprof/signal/heap/sites.h"

#include "format/block.h"
#include "format/heap.h"
#include "libprof/signal/modules/ids.h"
#include "libprof/signal/os/kernel.h"

#define CHUNK_SIZE (256u << 10)
#define CHUNKS_MAX 1024

void *heap_map(size_t size)
{
    long memory =
        kernel_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory < 0 ? NULL : (void *)memory;
}

/* Four sizes to each doubling, from 128 bytes. */
static size_t size_of_class(unsigned size_class)
{
    return (size_t)(4 + size_class % 4) << (5 + size_class / 4);
}

/* A piece of memory keeps its number, so a reader needs no more entries than we have pieces. */
static struct site *allocate(struct sites *sites, unsigned size_class)
{
    struct site *site = sites->spare[size_class];
    if (site) {
        sites->spare[size_class] = site->next;
        site->id += SITE_NUMBERS;
        return site;
    }
    size_t size = size_of_class(size_class);
    if (sites->numbered == SITE_NUMBERS - 1)
        return NULL;
    if (sites->unused_size < size) {
        uint8_t *chunk = sites->chunks < CHUNKS_MAX ? heap_map(CHUNK_SIZE) : NULL;
        if (!chunk)
            return NULL;
        sites->chunks++;
        sites->unused = chunk;
        sites->unused_size = CHUNK_SIZE;
    }
    site = (struct site *)sites->unused;
    sites->unused += size;
    sites->unused_size -= size;
    site->id = ++sites->numbered;
    return site;
}

static char *put_text(char *to, struct bytes text)
{
    if (text.data)
        memcpy(to, text.data, text.size);
    to[text.size] = '\0';
    return to + text.size + 1;
}

static struct site *add(struct sites *sites, const struct identity *identity,
                        const struct named_trace *stack, uint64_t hash)
{
    struct bytes name = bytes_of_text(identity->name, NAME_SIZE - 1);
    struct bytes leaf = bytes_of_text(stack->leaf_id ? stack->leaf : "", LEAF_SIZE_MAX);
    size_t frames_size = stack->trace.depth * sizeof *stack->trace.frames;
    size_t size =
        sizeof(struct site) + frames_size + identity->labels_size + name.size + leaf.size + 2;
    unsigned size_class = 0;
    while (size_of_class(size_class) < size)
        size_class++;
    struct site *site = allocate(sites, size_class);
    if (!site)
        return NULL;
    struct site **bucket = &sites->buckets[hash % SITE_BUCKETS];
    *site = (struct site){
        .next = *bucket,
        .id = site->id,
        .hash = hash,
        .end = stack->trace.end,
        .depth = stack->trace.depth,
        .labels_size = identity->labels_size,
        .size_class = size_class,
        .tid = identity->tid,
        .leaf_id = stack->leaf_id,
        .thread_id = identity->id,
        .labels_id = identity->labels_id,
    };
    memcpy(site->frames, stack->trace.frames, frames_size);
    char *labels = (char *)site->frames + frames_size;
    memcpy(labels, identity->labels, identity->labels_size);
    put_text(put_text(labels + identity->labels_size, name), leaf);
    sites->count++;
    return *bucket = site;
}

struct site *site_find(struct sites *sites, struct identity *identity,
                       const struct named_trace *stack)
{
    if (!identity->id)
        identity->id = thread_id_next();
    const struct stack_trace *trace = &stack->trace;
    uint64_t parts[] = {
        block_checksum(bytes_of(trace->frames, trace->depth * sizeof *trace->frames)), trace->end,
        identity->id, identity->labels_id};
    /* Of 64 bits, so that no two of a process's sites can be expected to have the same. */
    uint64_t hash = block_checksum(bytes_of(parts, sizeof parts));
    for (struct site *site = sites->buckets[hash % SITE_BUCKETS]; site; site = site->next) {
        if (site->hash == hash)
            return site;
    }
    return add(sites, identity, stack, hash);
}

void site_remove(struct sites *sites, struct site *site)
{
    struct site **link = &sites->buckets[site->hash % SITE_BUCKETS];
    while (*link != site)
        link = &(*link)->next;
    *link = site->next;
    site->next = sites->spare[site->size_class];
    sites->spare[site->size_class] = site;
    sites->count--;
}

void site_read(const struct site *site, struct identity *identity, struct named_trace *stack)
{
    const char *labels = (const char *)(site->frames + site->depth);
    const char *name = labels + site->labels_size;
    size_t name_size = strlen(name) + 1;
    identity->id = site->thread_id;
    identity->tid = site->tid;
    identity->labels_id = site->labels_id;
    identity->labels_size = site->labels_size;
    memcpy(identity->labels, labels, site->labels_size);
    memcpy(identity->name, name, name_size);
    stack->leaf_id = site->leaf_id;
    stack->leaf = name + name_size;
    stack->trace.end = site->end;
    stack->trace.depth = site->depth;
    memcpy(stack->trace.frames, site->frames, site->depth * sizeof *site->frames);
}
