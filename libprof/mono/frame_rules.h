/*
 * Works out how to unwind Mono's x86-64 code from its prologue and epilogues. Mono exports no
 * unwind information, but it emits only two shapes of frame: one keeps rbp, and the other moves
 * rsp once on the way in and once on each way out.
 */
#ifndef LIBPROF_MONO_FRAME_RULES_H
#define LIBPROF_MONO_FRAME_RULES_H

#include "libprof/prof.h"

#include <stdbool.h>
#include <string.h>

/* Room for some fifty epilogues. Mono emits one, and one more for each tail call. */
#define FRAME_RULES_MAX 128

struct frame_rules {
    size_t count;
    struct prof_frame_rule items[FRAME_RULES_MAX];
};

/* False if the code opens with no known prologue; the rules then say that it has no frame. */
bool frame_rules_derive(struct frame_rules *rules, const uint8_t *code, size_t size);

/* The size of the shared trampoline at `code`, which Mono never reports; 0 if it is not one. */
size_t shared_trampoline_size(const uint8_t *code);

#define CALL_SIZE 5

/* Where the `call rel32` at `code` leads, or NULL if that is another instruction. */
static inline const uint8_t *call_target(const uint8_t code[static CALL_SIZE])
{
    int32_t distance;
    memcpy(&distance, code + 1, sizeof distance);
    return code[0] == 0xe8 ? code + CALL_SIZE + distance : NULL;
}

#endif
