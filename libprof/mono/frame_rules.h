/*
 * All that the agent knows of Mono's machine code; each processor has its own file. Mono exports no
 * unwind information, so a method's rules are worked out from its prologue and epilogues.
 */
#ifndef LIBPROF_MONO_FRAME_RULES_H
#define LIBPROF_MONO_FRAME_RULES_H

#include "libprof/prof.h"

#include <stdbool.h>

/* Room for some fifty epilogues. Mono emits one, and one more for each tail call. */
#define FRAME_RULES_MAX 128

struct frame_rules {
    size_t count;
    struct prof_frame_rule items[FRAME_RULES_MAX];
};

/* False if the code opens with no known prologue; the rules then say that it has no frame. */
bool frame_rules_derive(struct frame_rules *rules, const uint8_t *code, size_t size);

/* The shared trampoline that a specific one leads to, or NULL. */
const uint8_t *shared_trampoline_of(const uint8_t *code, size_t size);

/* The size of the shared trampoline at `code`, which Mono never reports; 0 if it is not one. */
size_t shared_trampoline_size(const uint8_t *code);

/* Where the direct call at `code` leads, or NULL if that is another instruction. */
const uint8_t *call_target(const uint8_t *code, size_t size);

/* The size of the entry of an ahead-of-time image's PLT at `code`; 0 if it is not one. */
size_t plt_entry_size(const uint8_t *code, size_t size);

#endif
