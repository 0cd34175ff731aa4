/* The names that an input holds for one binary. doc/format.md gives the layout of the records. */
#ifndef DECODER_NAMING_RECORDED_H
#define DECODER_NAMING_RECORDED_H

#include "decoder/samples/streams.h"
#include "decoder/symbols/symbols.h"

/* The flags of an address. */
#define ADDRESS_QUALITY_MASK 0x07
#define ADDRESS_NAMED        0x08
#define ADDRESS_KIND_SHIFT   4
#define ADDRESS_KIND_MASK    0x03
#define ADDRESS_FROM_MEMORY  0x40

struct recorded_address {
    uint32_t flags;
    uint32_t depth;
    size_t first_frame;
};

struct recorded_frame {
    size_t function;
    const char *file;
    uint32_t line;
};

/* A zeroed one is empty. It points into the records' strings. */
struct recorded_names {
    ARRAY(struct symbol_frame) functions; /* `name` is NULL until it has been demangled */
    ARRAY(struct recorded_frame) frames;
    ARRAY(struct recorded_address) addresses;
    struct intern_table address_index;
    ARRAY(struct symbol_frame) chain;
    ARRAY(char *) demangled;
};

/* Adds a record, as far as that is well formed. An address keeps its best names. */
void recorded_names_add(struct recorded_names *names, const struct names_record *record);

/* Adds all of the input's records for that binary. */
void recorded_names_gather(struct recorded_names *names, const struct streams *streams,
                           const struct binary_definition *binary);

/* NAMES_NONE if the address has no names here. */
enum name_quality recorded_names_quality(const struct recorded_names *names, uint64_t address);

/* For an address that has names. Valid until the next call; `start` and `size` are not known. */
struct symbol_chain recorded_names_chain(struct recorded_names *names, uint64_t address,
                                         enum symbol_detail detail);

void recorded_names_free(struct recorded_names *names);

#endif
