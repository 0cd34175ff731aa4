/* The scanner's items cover the input, whatever it holds, and however it is cut into windows. */
#include "common/array.h"
#include "format/scanner.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

typedef ARRAY(struct scan_item) item_list;

/* Wherever the magic stands with a ring other than 0, the checksums are made to hold. */
static void seal_marked_headers(uint8_t *data, size_t size)
{
    struct block_header header;
    for (size_t end = size; end >= sizeof header; end--) {
        memcpy(&header, data + end - sizeof header, sizeof header);
        if (header.magic != BLOCK_MAGIC || !header.ring || header.length > size - end)
            continue;
        bool spoils_payload = header.ring % 2 && header.length;
        block_seal(&header, bytes_of(data + end, header.length));
        memcpy(data + end - sizeof header, &header, sizeof header);
        if (spoils_payload)
            data[end] ^= 1;
    }
}

static item_list scan_in_steps(struct bytes input, size_t step)
{
    item_list items = {0};
    struct scanner scanner = {0};
    struct cursor window = {.at = input.data};
    struct scan_item item;
    for (size_t given = 0; given < input.size;) {
        size_t added = step < input.size - given ? step : input.size - given;
        window.left += added;
        given += added;
        while (scanner_next(&scanner, &window, given == input.size, &item))
            ARRAY_PUSH(&items, item);
    }
    return items;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    uint8_t *input = memcpy(allocated(malloc(size)), data, size);
    seal_marked_headers(input, size);
    item_list at_once = scan_in_steps(bytes_of(input, size), size);
    item_list in_steps = scan_in_steps(bytes_of(input, size), data[size - 1] + 1);

    assert(at_once.count == in_steps.count);
    uint64_t covered = 0;
    for (size_t i = 0; i < at_once.count; i++) {
        const struct scan_item *item = &at_once.items[i];
        assert(item->offset == covered && item->size);
        assert(item->kind == in_steps.items[i].kind && item->size == in_steps.items[i].size);
        assert(item->kind == SCAN_BLOCK ? block_payload_intact(&item->header, item->payload.data)
                                        : item->cause != NULL);
        covered += item->size;
    }
    assert(covered == size);
    free(at_once.items);
    free(in_steps.items);
    free(input);
    return 0;
}
