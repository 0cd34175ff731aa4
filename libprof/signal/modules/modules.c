/*
 * The table only grows, and an entry is published by one store. So nothing waits, and a fork in
 * the middle of an addition costs the child one unused entry. Two threads that meet a module at the
 * same moment may each add it, which does no harm.
 */
#include "libprof/signal/modules/modules.h"

#include "common/reserve.h"
#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/modules/loader.h"
#include "libprof/signal/modules/own_search_table.h"
#include "libprof/signal/modules/permanent.h"
#include "libprof/signal/modules/readable.h"

#include <stdatomic.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TEXT_BYTES_MAX    (MODULES_MAX * 256)
#define HINT_COUNT        1021
#define EVIDENCE_SIZE_MAX 2048

_Static_assert(MODULES_MAX <= RULE_CACHE_ID_MAX, "the rule cache must hold every id");

/* A part of the image that is hashed. */
struct evidence {
    uint32_t offset;
    uint32_t size;
};

/*
 * What tells a module from the next one at its address: its name, and its build id or else the
 * start of its headers and unwind tables. `head` lies in the first page, which any module has.
 */
struct fingerprint {
    uint64_t head_hash;
    uint64_t tables_hash;
    struct evidence head;
    struct evidence tables;
};

struct module {
    struct fingerprint fingerprint;
    struct module_file file;
    struct own_search_table search_table;
};

struct permanent_modules permanent;

static _Atomic uint32_t module_count;
static _Atomic uint32_t text_size;
static _Atomic uint16_t hints[HINT_COUNT]; /* by address, the id last seen there */
static _Atomic uint32_t tags[MODULES_MAX]; /* 0 until the entry is whole; dense, for searching */
static struct module modules[MODULES_MAX];
static uint8_t text[TEXT_BYTES_MAX];

const struct anchor_column module_address_column = {&modules[0].file.record.address,
                                                    sizeof *modules};

/* Points `bytes` at a lasting copy, with a zero after it. */
static bool keep_text(struct bytes *bytes)
{
    uint32_t start = reserve(&text_size, bytes->size + 1, TEXT_BYTES_MAX);
    struct writer copy = writer_over(text + start, TEXT_BYTES_MAX - start);
    writer_put(&copy, bytes->data, bytes->size);
    *bytes = writer_bytes(&copy);
    return start < TEXT_BYTES_MAX;
}

static uint64_t hash_evidence(const struct image *image, struct evidence evidence, uint64_t seed)
{
    const void *bytes = (const void *)(image->start + evidence.offset);
    return bytes ? XXH64(bytes, evidence.size, seed) : seed;
}

static uint64_t hash_head(const struct image *image, struct evidence head)
{
    struct bytes name = bytes_of_text(image->name, PATH_MAX);
    return hash_evidence(image, head, XXH64(name.data, name.size, image->size));
}

/* The heads are compared first: once they agree, the tables are known to be mapped. */
static bool has_fingerprint(const struct image *image, const struct fingerprint *fingerprint)
{
    return hash_head(image, fingerprint->head) == fingerprint->head_hash &&
           (!fingerprint->tables.size ||
            hash_evidence(image, fingerprint->tables, 0) == fingerprint->tables_hash);
}

static struct evidence evidence_from(const struct image *image, uintptr_t address)
{
    size_t size = view_from(image_segment_at(image, address, PF_R), address).size;
    return (struct evidence){address - image->start,
                             size < EVIDENCE_SIZE_MAX ? size : EVIDENCE_SIZE_MAX};
}

static struct fingerprint identify(const struct image *image)
{
    uint64_t file_offset;
    struct bytes build_id = image_build_id(image, &file_offset);
    uintptr_t offset = (uintptr_t)build_id.data - image->start;
    struct fingerprint fingerprint = {.head = {offset, build_id.size}};
    if (!build_id.size || offset + build_id.size > PAGE_BYTES) {
        fingerprint.head = evidence_from(image, image->start);
        fingerprint.tables = evidence_from(image, image_eh_frame_header(image).start);
        fingerprint.tables_hash = hash_evidence(image, fingerprint.tables, 0);
    }
    fingerprint.head_hash = hash_head(image, fingerprint.head);
    return fingerprint;
}

static uint32_t tag_of(const struct fingerprint *fingerprint)
{
    return (uint32_t)fingerprint->head_hash | 1;
}

static uint32_t add(const struct image *image, const struct fingerprint *fingerprint,
                    struct module_scratch *scratch)
{
    uint32_t index = reserve(&module_count, 1, MODULES_MAX);
    if (index == MODULES_MAX)
        return 0;
    struct module *module = &modules[index];
    module->fingerprint = *fingerprint;
    module->file.record.id = index + 1;
    module_file_describe(image, scratch, &module->file);
    if (!keep_text(&module->file.record.path) || !keep_text(&module->file.record.build_id))
        return 0;
    /* Pairs with the loads in find_or_add and published. */
    atomic_store_explicit(&tags[index], tag_of(fingerprint), memory_order_release);
    interpreter_notice(image);
    return index + 1;
}

__attribute__((noinline)) static uint32_t find_or_add(const struct image *image,
                                                      struct module_scratch *scratch)
{
    struct fingerprint fingerprint = identify(image);
    uint32_t count = atomic_load_explicit(&module_count, memory_order_relaxed);
    for (uint32_t index = 0; index < count; index++) {
        /* Pairs with the store in add. */
        if (atomic_load_explicit(&tags[index], memory_order_acquire) == tag_of(&fingerprint) &&
            has_fingerprint(image, &modules[index].fingerprint))
            return index + 1;
    }
    return add(image, &fingerprint, scratch);
}

static const struct module *published(uint32_t id)
{
    /* Pairs with the store in add. */
    bool is_whole =
        id - 1 < MODULES_MAX && atomic_load_explicit(&tags[id - 1], memory_order_acquire);
    return is_whole ? &modules[id - 1] : NULL;
}

static uint32_t unloadable_id(struct image *image, struct module_scratch *scratch)
{
    _Atomic uint16_t *hint = &hints[image->start / PAGE_BYTES % HINT_COUNT];
    uint32_t id = atomic_load(hint);
    if (id && has_fingerprint(image, &modules[id - 1].fingerprint))
        return id;
    id = loader_read_headers(image) ? find_or_add(image, scratch) : 0;
    atomic_store(hint, id);
    return id;
}

/* The index of the permanent module whose code holds `address`; their count if none does. */
static unsigned permanent_at(uintptr_t address)
{
    unsigned index = 0;
    while (index < permanent.count && !permanent_holds(index, address))
        index++;
    return index;
}

__attribute__((noinline)) static bool
ask_loader(uintptr_t address, bool is_guess, struct module_scratch *scratch, struct image *image)
{
    if (!loader_find(address, &scratch->gap, image))
        return false;
    /* An address in a permanent module's data is no code. Its segments may be listed singly. */
    for (unsigned index = 0; index < permanent.count; index++)
        if (address - permanent.modules[index].start < permanent.modules[index].size &&
            image->bias == permanent.images[index].bias)
            return false;
    return !is_guess || memory_is_readable(image->start, 1);
}

__attribute__((noinline)) static struct module_span
find_unloadable(uintptr_t address, bool is_guess, struct module_scratch *scratch)
{
    struct image image;
    if (!ask_loader(address, is_guess, scratch, &image))
        return (struct module_span){0};
    return module_span_of(&image, unloadable_id(&image, scratch));
}

static struct module_span find_permanent(unsigned index, struct module_scratch *scratch)
{
    struct permanent_module *module = &permanent.modules[index];
    /* The first id stays, since frames are told to be our wrappers' by comparing ids. */
    uint32_t none = 0;
    if (!module->id)
        atomic_compare_exchange_strong(&module->id, &none,
                                       find_or_add(&permanent.images[index], scratch));
    return (struct module_span){module->start, module->size, module->id};
}

/* Other mappings can lie between the code and the data, as the vDSO does in Arm's loader. */
static struct module_span find_permanent_code(unsigned index, struct module_scratch *scratch)
{
    struct module_span span = find_permanent(index, scratch);
    struct address_range code = permanent.modules[index].code;
    if (code.start + code.size - span.start < span.size)
        span.size = code.start + code.size - span.start;
    return span;
}

struct module_span module_find(uintptr_t address, bool is_guess, struct module_scratch *scratch)
{
    unsigned index = permanent_at(address);
    struct module_span span = index < permanent.count ? find_permanent_code(index, scratch)
                                                      : find_unloadable(address, is_guess, scratch);
    return module_span_holds(span, address) ? span : (struct module_span){0};
}

struct module_span module_find_data(uintptr_t address, struct module_scratch *scratch)
{
    for (unsigned index = 0; index < permanent.count; index++) {
        if (address - permanent.modules[index].start < permanent.modules[index].size)
            return find_permanent(index, scratch);
    }
    return module_find(address, false, scratch);
}

bool module_image(uintptr_t address, struct module_scratch *scratch, struct image *image)
{
    unsigned index = permanent_at(address);
    if (index < permanent.count)
        *image = permanent.images[index];
    else if (!ask_loader(address, false, scratch, image) || !loader_read_headers(image))
        return false;
    uint32_t id = search_table_of(image).size ? 0 : module_find(address, false, scratch).id;
    if (id)
        own_search_table_get(&modules[id - 1].search_table, &modules[id - 1].file, image);
    return true;
}

bool module_put_record(uint32_t id, struct writer *writer)
{
    const struct module *module = published(id);
    return module && record_put_module(writer, &module->file.record);
}

int module_open(uint32_t id)
{
    const struct module *module = published(id);
    return module ? module_file_open_or_copy(&module->file) : -1;
}
