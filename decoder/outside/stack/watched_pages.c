#include "decoder/outside/stack/watched_pages.h"

#include "common/search.h"
#include "decoder/outside/kernel/clock.h"
#include "unwind/processor.h"

#include <stdlib.h>
#include <sys/param.h>

#define PAGE_WORDS (PAGE_BYTES / WORD_SIZE)
#define PAGES_MAX  2560 /* of all processes: one stack of 8 MiB, and some to spare */

/* Readings further apart than this say nothing of the time between them. */
#define READING_LIFETIME (1200 * NS_PER_MS)
#define READINGS_NEEDED  8
/* A word is restless after so many changes, each within so many readings of the last. */
#define RESTLESS_CHANGES  3
#define RESTLESS_READINGS 24
#define RESTLESS_MEMORY   NS_PER_SECOND

struct watched_page {
    uintptr_t address;
    uint32_t readings;
    int64_t asked_at; /* the `now` of the last reading */
    int64_t read_at;
    int64_t read_before_at;
    int64_t restless_at; /* when a return address in it was last found restless */
    uintptr_t words[PAGE_WORDS];
    uint32_t same_since[PAGE_WORDS]; /* the first reading that gave the word its value */
    uint8_t changes[PAGE_WORDS];
};

static size_t page_count;

static size_t rank_of(const struct watched_pages *watched, uintptr_t address)
{
    return PARTITION_POINT(i, watched->pages.count,
                           watched->pages.items[i]->address < (address & -PAGE_BYTES));
}

static struct watched_page *page_at(const struct watched_pages *watched, uintptr_t address)
{
    size_t rank = rank_of(watched, address);
    return rank < watched->pages.count && watched->pages.items[rank]->address <= address
               ? watched->pages.items[rank]
               : NULL;
}

static struct watched_page *add_page(struct watched_pages *watched, uintptr_t address)
{
    size_t rank = rank_of(watched, address), after = watched->pages.count - rank;
    ARRAY_EXTEND(&watched->pages, 1);
    struct watched_page **place = watched->pages.items + rank;
    memmove(place + 1, place, after * sizeof(struct watched_page *));
    *place = allocated(calloc(1, sizeof **place));
    (*place)->address = address;
    page_count++;
    return *place;
}

static void take_reading(struct watched_page *page, const uintptr_t *words, int64_t now)
{
    bool follows_on = page->readings && now - page->read_at < READING_LIFETIME;
    page->readings++;
    page->asked_at = now;
    page->read_before_at = page->read_at;
    page->read_at = monotonic_now();
    if (follows_on && !memcmp(page->words, words, sizeof page->words))
        return;
    for (size_t i = 0; i < PAGE_WORDS; i++) {
        if (follows_on && words[i] == page->words[i])
            continue;
        bool is_soon = page->readings - page->same_since[i] <= RESTLESS_READINGS;
        page->changes[i] = !follows_on ? 0
                           : is_soon   ? MIN(page->changes[i] + 1, RESTLESS_CHANGES)
                                       : 1;
        page->same_since[i] = page->readings;
        page->words[i] = words[i];
    }
}

struct view watched_pages_read(struct watched_pages *watched, pid_t tid, uintptr_t address,
                               int64_t now)
{
    address &= -PAGE_BYTES;
    struct watched_page *page = page_at(watched, address);
    if (!page || page->asked_at != now) {
        uintptr_t words[PAGE_WORDS];
        if ((!page && page_count == PAGES_MAX) ||
            proc_read_memory(tid, address, words, sizeof words) < sizeof words)
            return (struct view){0};
        page = page ?: add_page(watched, address);
        take_reading(page, words, now);
    }
    return (struct view){address, PAGE_BYTES, (const uint8_t *)page->words};
}

/* A sample is taken up at the first reading after it, so any reading but the last two is older. */
static bool was_same_before(const struct watched_page *page, size_t word, int64_t time)
{
    uint32_t age = page->readings - page->same_since[word];
    return age > 1 || (age == 1 && page->read_before_at <= time);
}

bool watched_pages_vouch(struct watched_pages *watched, uintptr_t slot, int64_t time)
{
    struct watched_page *page = page_at(watched, slot);
    if (!page) /* the walk did not read it: the frame was interrupted, and made no call */
        return true;
    size_t word = slot % PAGE_BYTES / WORD_SIZE;
    if (page->changes[word] == RESTLESS_CHANGES &&
        page->readings - page->same_since[word] <= RESTLESS_READINGS)
        page->restless_at = page->read_at;
    return was_same_before(page, word, time);
}

bool watched_pages_contradict(const struct watched_pages *watched, struct view copy, int64_t time)
{
    const struct watched_page *page = page_at(watched, copy.start);
    for (uintptr_t at = copy.start; page && view_covers(copy, at, WORD_SIZE); at += WORD_SIZE) {
        size_t word = at % PAGE_BYTES / WORD_SIZE;
        if (page->words[word] != view_word(copy, at) && was_same_before(page, word, time))
            return true;
    }
    return false;
}

bool watched_pages_confirm(const struct watched_pages *watched, struct address_range slots,
                           int64_t time)
{
    const struct watched_page *outermost = page_at(watched, slots.start + slots.size - 1);
    for (size_t i = rank_of(watched, slots.start); i < watched->pages.count; i++) {
        const struct watched_page *page = watched->pages.items[i];
        if (page->address >= slots.start + slots.size)
            break;
        if (page->restless_at && page->restless_at > time - RESTLESS_MEMORY)
            return false;
    }
    return outermost && outermost->readings >= READINGS_NEEDED;
}

void watched_pages_expire(struct watched_pages *watched, int64_t time)
{
    size_t kept = 0;
    for (size_t i = 0; i < watched->pages.count; i++) {
        struct watched_page *page = watched->pages.items[i];
        if (page->read_at >= time) {
            watched->pages.items[kept++] = page;
        } else {
            free(page);
            page_count--;
        }
    }
    watched->pages.count = kept;
    if (!kept) {
        free(watched->pages.items);
        *watched = (struct watched_pages){0};
    }
}
