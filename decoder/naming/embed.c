#include "decoder/naming/embed.h"

#include "decoder/naming/lookup.h"
#include "decoder/naming/names_encoder.h"
#include "decoder/symbols/status.h"
#include "decoder/text/progress.h"
#include "format/block.h"
#include "format/packer.h"

#include <stdlib.h>
#include <time.h>

#define RECENT_BITS 12
/* Names are written once and are mostly text, so they repay a slower search for matches. */
#define COMPRESSION_LEVEL 12
/*
 * Once a binary's names reach this size they are written as soon as it is done, in case the user
 * skips the remaining binaries.
 */
#define OWN_BLOCK_SIZE 1024

struct needed_frame {
    uint64_t frame;
    uint64_t stream;
};

struct needed_address {
    uint64_t binary;
    uint64_t address;
};

struct embedding {
    struct names_encoder encoder;
    const uint64_t *addresses; /* of the encoder's binary */
    struct pack pack;
    struct packer *packer;
    uint64_t blocks;
    block_appender *append;
    void *context;
    bool failed;
};

/* This runs for every frame of every sample, so a direct-mapped cache stands before the table. */
void needed_names_add(struct needed_names *needed, uint32_t stream, const struct sample *sample)
{
    if (!needed->recent)
        needed->recent = allocated(calloc(1 << RECENT_BITS, sizeof *needed->recent));
    for (uint32_t i = 0; i < sample->depth; i++) {
        uint64_t frame = sample->frames[i];
        struct needed_frame *recent =
            &needed->recent[frame * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
        if (frame_id(frame) && (recent->frame != frame || recent->stream != stream)) {
            *recent = (struct needed_frame){frame, stream};
            intern(&needed->frames, recent, sizeof *recent);
        }
    }
}

static void write_block(struct embedding *embedding)
{
    if (!intern_count(&embedding->pack.records))
        return;
    struct bytes payload =
        packer_encode(embedding->packer, &embedding->pack, time(NULL) * UINT64_C(1000000));
    struct block_header header = {.type = BLOCK_PACKED, .sequence = embedding->blocks++};
    block_seal(&header, payload);
    uint8_t *block = allocated(malloc(sizeof header + payload.size));
    memcpy(mempcpy(block, &header, sizeof header), payload.data, payload.size);
    embedding->failed =
        embedding->failed ||
        !embedding->append(embedding->context, bytes_of(block, sizeof header + payload.size));
    free(block);
    pack_free(&embedding->pack);
}

static void receive_chain(void *context, size_t index, const struct symbol_chain *chain)
{
    struct embedding *embedding = context;
    if (pack_full(&embedding->pack))
        write_block(embedding);
    if (chain->quality != NAMES_NONE)
        names_encoder_add(&embedding->encoder, embedding->addresses[index], chain);
}

static int by_binary_and_address(const void *left, const void *right)
{
    const struct needed_address *a = left, *b = right;
    if (a->binary != b->binary)
        return a->binary < b->binary ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

typedef ARRAY(struct needed_address) address_list;

static address_list sorted_addresses(const struct needed_names *needed,
                                     const struct streams *streams)
{
    address_list list = {0};
    for (uint32_t i = 0; i < intern_count(&needed->frames); i++) {
        const struct needed_frame *key = (const void *)intern_key(&needed->frames, i).data;
        binding target = streams_binding(streams, key->stream, frame_id(key->frame));
        uint32_t binary = target & BINDING_INDEX_MASK;
        if (target & BINDING_BINARY)
            ARRAY_PUSH(&list, ((struct needed_address){
                                  binary, streams->binaries.items[binary].module.link_address +
                                              frame_offset(key->frame)}));
    }
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_binary_and_address);
    return list;
}

static void embed_binary(struct embedding *embedding, struct binaries *binaries,
                         struct name_request request)
{
    embedding->encoder = (struct names_encoder){request.binary, .pack = &embedding->pack};
    embedding->addresses = request.addresses;
    struct binary_status status = lookup_names(binaries, &request);
    status_free(&status);
    if (pack_full(&embedding->pack))
        write_block(embedding);
    names_encoder_flush(&embedding->encoder);
    if (embedding->pack.weight >= OWN_BLOCK_SIZE)
        write_block(embedding);
}

bool needed_names_write(struct needed_names *needed, const struct streams *streams,
                        struct binaries *binaries, block_appender *append, void *context)
{
    struct embedding embedding = {.packer = packer_new(), .append = append, .context = context};
    packer_set_level(embedding.packer, COMPRESSION_LEVEL);
    address_list all = sorted_addresses(needed, streams);
    ARRAY(uint64_t) batch = {0};
    for (size_t i = 0; i < all.count && !embedding.failed; i++) {
        const struct needed_address *next = &all.items[i];
        if (!batch.count || batch.items[batch.count - 1] != next->address)
            ARRAY_PUSH(&batch, next->address);
        if (i + 1 < all.count && next[1].binary == next->binary)
            continue;
        embed_binary(&embedding, binaries,
                     (struct name_request){streams, &streams->binaries.items[next->binary],
                                           batch.items, batch.count, SYMBOLS_INLINES, receive_chain,
                                           &embedding});
        batch.count = 0;
    }
    write_block(&embedding);
    progress_clear();

    pack_free(&embedding.pack);
    packer_free(embedding.packer);
    free(batch.items);
    free(all.items);
    intern_free(&needed->frames);
    free(needed->recent);
    *needed = (struct needed_names){0};
    return !embedding.failed;
}
