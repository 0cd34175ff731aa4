#include "format/scanner.h"

#define HEADER_SIZE      sizeof(struct block_header)
#define FIRST_MAGIC_BYTE (BLOCK_MAGIC & 0xff)

static bool header_at(const struct cursor *window, struct block_header *header)
{
    if (window->left < HEADER_SIZE || *window->at != FIRST_MAGIC_BYTE)
        return false;
    memcpy(header, window->at, HEADER_SIZE);
    return block_header_intact(header);
}

static struct bytes advance(struct scanner *scanner, struct cursor *window, size_t size)
{
    scanner->offset += size;
    return cursor_take(window, size);
}

static void skip_damaged(struct scanner *scanner, struct cursor *window, size_t size)
{
    struct bytes skipped = advance(scanner, window, size);
    size_t zeros = 0;
    while (zeros < skipped.size && !skipped.data[skipped.size - 1 - zeros])
        zeros++;
    if (zeros < skipped.size)
        scanner->nonzero_end = scanner->offset - zeros;
}

static void take_block(struct scanner *scanner, struct cursor *window, struct scan_item *item)
{
    uint8_t type = item->header.type;
    item->size = HEADER_SIZE + item->header.length;
    advance(scanner, window, HEADER_SIZE);
    item->payload = advance(scanner, window, item->header.length);
    if (!block_version_is_known(&item->header)) {
        item->kind = SCAN_NEWER;
        item->cause = "the block is of a newer version of the format";
    } else if (type != BLOCK_RAW && type != BLOCK_PACKED && type != BLOCK_LOOSE) {
        item->kind = SCAN_NEWER;
        item->cause = "the block is of a type that this release does not know";
    }
}

/*
 * A write that was cut short can be followed by other writers' blocks, so the search for a header
 * goes on inside the length that a damaged block claims. A second damaged block within that length
 * is skipped whole. Otherwise nested headers could cost a checksum of a megabyte each.
 */
static void begin_damage(struct scanner *scanner, struct cursor *window,
                         const struct scan_item *item)
{
    size_t claimed = HEADER_SIZE + (item->has_header ? item->header.length : 0);
    scanner->in_damage = true;
    scanner->damage = *item;
    scanner->nonzero_end = item->offset;
    scanner->claimed_end = *window->at == FIRST_MAGIC_BYTE ? item->offset + claimed : 0;

    size_t step = 1;
    if (item->has_header && item->offset >= scanner->searched_end)
        scanner->searched_end = scanner->claimed_end;
    else if (item->has_header)
        step = claimed < window->left ? claimed : window->left;
    skip_damaged(scanner, window, step);
}

/* Stops at an intact header or at the end of the input. False if it needs more bytes. */
static bool find_end_of_damage(struct scanner *scanner, struct cursor *window, bool is_last)
{
    struct block_header header;
    while (window->left >= HEADER_SIZE) {
        if (header_at(window, &header))
            return true;
        const uint8_t *next = memchr(window->at + 1, FIRST_MAGIC_BYTE, window->left - 1);
        skip_damaged(scanner, window, next ? (size_t)(next - window->at) : window->left);
    }
    if (is_last)
        skip_damaged(scanner, window, window->left);
    return is_last;
}

static void end_damage(struct scanner *scanner, bool at_end, struct scan_item *item)
{
    scanner->in_damage = false;
    *item = scanner->damage;
    item->size = scanner->offset - item->offset;
    item->kind = SCAN_CORRUPT;

    bool only_zeros = scanner->nonzero_end == item->offset;
    bool stops_early =
        scanner->nonzero_end < scanner->claimed_end && scanner->offset != scanner->claimed_end;
    if (only_zeros && at_end) {
        item->kind = SCAN_ZEROS;
        item->cause = "the input ends in zeros";
    } else if (only_zeros) {
        item->cause = "there are zeros between two blocks";
    } else if (stops_early && at_end) {
        item->kind = SCAN_TORN;
        item->cause = "the input ends in the middle of a block";
    } else if (scanner->offset < scanner->claimed_end) {
        item->cause = "the block was cut short by the next one";
    } else if (item->has_header) {
        item->cause = "the block's contents fail their checksum";
    } else {
        item->cause = "there is no block header that passes its checksum";
    }
}

bool scanner_next(struct scanner *scanner, struct cursor *window, bool is_last,
                  struct scan_item *item)
{
    if (!scanner->in_damage) {
        *item = (struct scan_item){.kind = SCAN_BLOCK, .offset = scanner->offset};
        item->has_header = header_at(window, &item->header);
        bool complete = window->left >= HEADER_SIZE + (item->has_header ? item->header.length : 0);
        if (!window->left || (!complete && !is_last))
            return false;
        if (complete && item->has_header &&
            block_payload_intact(&item->header, window->at + HEADER_SIZE)) {
            take_block(scanner, window, item);
            return true;
        }
        begin_damage(scanner, window, item);
    }
    if (!find_end_of_damage(scanner, window, is_last))
        return false;
    end_damage(scanner, !window->left, item);
    return true;
}
