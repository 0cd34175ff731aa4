/* Another process, as the unwinder sees it. */
#ifndef DECODER_OUTSIDE_REMOTE_SPACE_H
#define DECODER_OUTSIDE_REMOTE_SPACE_H

#include "decoder/outside/stack/watched_pages.h"
#include "decoder/outside/target/libprof_view.h"
#include "unwind/walk.h"

/* Where a walk gets the part of the stack that it has no copy of. */
enum stack_source {
    STACK_COPY_ONLY,
    STACK_WATCHED, /* a running thread's: see watched_pages.h */
    STACK_LIVE,    /* a waiting thread's, which stands still */
};

struct remote_space {
    struct address_space space;
    struct files *files;
    struct uplink *uplink; /* gives ids to the code that runtimes name */

    /* Of one walk. */
    pid_t tid;
    const struct modules *modules;
    struct libprof_view *libprof; /* NULL unless a runtime has added code to one */
    enum stack_source source;
    struct view copy;
    struct watched_pages *watched;
    int64_t now;
    bool wanted_more; /* of the stack than the copy holds */
    bool met_unknown; /* an address in no code that is known */

    struct view last_read;
    struct view red_zone;
    uintptr_t red_zone_words[RED_ZONE_SIZE / WORD_SIZE ?: 1];
    size_t scratch_used;
    uint8_t *scratch;
    struct walker walker;
    struct rule_cache rules; /* files have one id in all processes, so one cache serves them all */
};

struct remote_space *remote_space_new(struct files *files, struct uplink *uplink);
void remote_space_free(struct remote_space *space);

/*
 * Walks from `registers`, once the fields of one walk are set, and adds to the trace. Afterwards
 * they are the registers of the last frame.
 */
void remote_space_walk(struct remote_space *space, struct registers *registers,
                       struct stack_trace *trace);

bool remote_space_word(struct remote_space *space, uintptr_t address, uintptr_t *word);

/* The frame that stands for an address in a sample. */
uint64_t remote_space_frame(struct remote_space *space, uintptr_t address);

#endif
