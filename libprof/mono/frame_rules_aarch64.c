/*
 * Mono's frames on Arm have one shape: x29 and x30 lie at the bottom, and x29 points at them. The
 * rules need no `saved_links`, since the return address follows the saved x29.
 */
#include "libprof/mono/frame_rules.h"

#include <string.h>

#define MOV_FP_SP   0x910003fd
#define MOV_X17_SP  0x910003f1
#define MOV_SP_X17  0x9100023f
#define SUB_X17_X16 0xcb100231 /* sub x17, x17, x16 */
#define ADD_X17_X16 0x8b100231
#define BR_X16      0xd61f0200

/* Each has a mask, and what the bits under it must be. */
#define STORE_RECORD     0xffffffff, 0xa9007bfd /* stp x29, x30, [sp] */
#define PUSH_RECORD      0xffc07fff, 0xa9807bfd /* stp x29, x30, [sp, #N]! */
#define LOAD_RECORD      0xffffffff, 0xa9407bfd /* ldp x29, x30, [sp] */
#define POP_RECORD       0xffc07fff, 0xa8c07bfd /* ldp x29, x30, [sp], #N */
#define SUB_SP           0xff8003ff, 0xd10003ff
#define ADD_SP           0xff8003ff, 0x910003ff
#define MOVE_WIDE_TO_X16 0xdf80001f, 0xd2800010 /* movz or movk */
#define JUMP             0xfc000000, 0x14000000
#define CALL             0xfc000000, 0x94000000
#define JUMP_TO_REGISTER 0xffbffc1f, 0xd61f0000 /* br or ret */
#define PAGE_TO_X16      0x9f00001f, 0x90000010 /* adrp */

#define INSTRUCTION                sizeof(uint32_t)
#define FRAME_SIZE_MAX             (1 << 30)
#define SHARED_TRAMPOLINE_SIZE_MAX 1024
#define PLT_ENTRY_SIZE             20 /* adrp, add, ldr, br x16, then four bytes of data */

struct reader {
    const uint8_t *code;
    size_t size;
    size_t at;
    uint32_t taken; /* the last instruction */
    uint64_t x16;
};

/* Steps over the next instruction if it matches. */
static bool take(struct reader *reader, uint32_t mask, uint32_t pattern)
{
    uint32_t next;
    if (reader->size - reader->at < sizeof next)
        return false;
    memcpy(&next, reader->code + reader->at, sizeof next);
    if ((next & mask) != pattern)
        return false;
    reader->taken = next;
    reader->at += sizeof next;
    return true;
}

static bool take_exactly(struct reader *reader, uint32_t instruction)
{
    return take(reader, UINT32_MAX, instruction);
}

static bool take_any(struct reader *reader)
{
    return take(reader, 0, 0);
}

static bool take_part_of_x16(struct reader *reader)
{
    if (!take(reader, MOVE_WIDE_TO_X16))
        return false;
    uint32_t word = reader->taken;
    uint64_t kept = word >> 29 & 1 ? reader->x16 : 0;
    reader->x16 = kept | (uint64_t)(word >> 5 & 0xffff) << 16 * (word >> 21 & 3);
    return true;
}

static int32_t offset_of_pair(uint32_t word)
{
    return ((int32_t)(word << 10) >> 25) * (int32_t)sizeof(uint64_t);
}

static int32_t immediate_of_sum(uint32_t word)
{
    return (word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
}

/*
 * Steps over one move of the stack pointer, and gives how much the frame grows; 0 if none is next.
 * An amount that no instruction can hold goes by way of x16 and x17.
 */
static int64_t take_growth(struct reader *reader)
{
    if (take(reader, SUB_SP))
        return immediate_of_sum(reader->taken);
    if (take(reader, ADD_SP))
        return -immediate_of_sum(reader->taken);
    struct reader next = *reader;
    while (take_part_of_x16(&next))
        continue;
    if (!take_exactly(&next, MOV_X17_SP) || next.x16 > FRAME_SIZE_MAX)
        return 0;
    int sign = take_exactly(&next, SUB_X17_X16) ? 1 : take_exactly(&next, ADD_X17_X16) ? -1 : 0;
    if (!sign || !take_exactly(&next, MOV_SP_X17))
        return 0;
    *reader = next;
    return sign * (int64_t)next.x16;
}

/* The last place is kept for the rule that follows an epilogue. */
static void add_rule(struct frame_rules *rules, size_t offset, enum prof_frame_base base,
                     int32_t frame_size, bool has_record)
{
    if (rules->count < FRAME_RULES_MAX - (base != PROF_FRAME_FP))
        rules->items[rules->count++] =
            (struct prof_frame_rule){offset, base, frame_size, has_record ? -frame_size : 0};
}

/* Gives the size of the frame, or 0. */
static int32_t take_prologue(struct frame_rules *rules, struct reader *reader)
{
    int64_t size = 0;
    for (int64_t step; (step = take_growth(reader)) > 0 && size + step <= FRAME_SIZE_MAX;)
        add_rule(rules, reader->at, PROF_FRAME_SP, size += step, false);
    if (take(reader, PUSH_RECORD))
        size -= offset_of_pair(reader->taken);
    else if (!take(reader, STORE_RECORD))
        return 0;
    add_rule(rules, reader->at, PROF_FRAME_SP, size, true);
    if (size <= 0 || !take_exactly(reader, MOV_FP_SP))
        return 0;
    add_rule(rules, reader->at, PROF_FRAME_FP, size, true);
    return size;
}

/* Steps from the load of x29 and x30 past the return or the tail call. False if none is next. */
static bool take_epilogue(struct frame_rules *rules, struct reader *reader, int32_t frame_size)
{
    int64_t left = frame_size;
    if (take(reader, POP_RECORD))
        left -= offset_of_pair(reader->taken);
    else if (!take(reader, LOAD_RECORD))
        return false;
    int64_t step = 0;
    do {
        add_rule(rules, reader->at, PROF_FRAME_SP, left += step, false);
    } while (left > 0 && (step = take_growth(reader)) < 0);
    while (!take(reader, JUMP_TO_REGISTER) && !take(reader, JUMP) && take_any(reader))
        continue;
    if (reader->at < reader->size)
        add_rule(rules, reader->at, PROF_FRAME_FP, frame_size, true);
    return true;
}

bool frame_rules_derive(struct frame_rules *rules, const uint8_t *code, size_t size)
{
    struct reader reader = {.code = code, .size = size};
    rules->count = 0;
    add_rule(rules, 0, PROF_FRAME_SP, 0, false);
    int32_t frame_size = take_prologue(rules, &reader);
    if (!frame_size) {
        rules->count = 1;
        return false;
    }
    while (take_epilogue(rules, &reader, frame_size) || take_any(&reader))
        continue;
    return true;
}

/* A specific trampoline loads its argument into x17, and jumps through x16. */
const uint8_t *shared_trampoline_of(const uint8_t *code, size_t size)
{
    struct reader reader = {.code = code, .size = size};
    while (!take_exactly(&reader, BR_X16))
        if (!take_part_of_x16(&reader) && !take_any(&reader))
            return NULL;
    return (const uint8_t *)reader.x16;
}

/* It has two epilogues. The second throws an exception that has come meanwhile. */
size_t shared_trampoline_size(const uint8_t *code)
{
    struct reader reader = {.code = code, .size = SHARED_TRAMPOLINE_SIZE_MAX};
    struct frame_rules unused = {0};
    int32_t frame_size = take_prologue(&unused, &reader);
    for (int epilogues = 0; epilogues < 2;) {
        if (frame_size && take_epilogue(&unused, &reader, frame_size))
            epilogues++;
        else if (!frame_size || !take_any(&reader))
            return 0;
    }
    return reader.at;
}

const uint8_t *call_target(const uint8_t *code, size_t size)
{
    struct reader reader = {.code = code, .size = size};
    if ((uintptr_t)code % INSTRUCTION || !take(&reader, CALL))
        return NULL;
    return code + ((int32_t)(reader.taken << 6) >> 4);
}

size_t plt_entry_size(const uint8_t *code, size_t size)
{
    struct reader reader = {.code = code, .size = size};
    bool is_entry = take(&reader, PAGE_TO_X16) && take_any(&reader) && take_any(&reader) &&
                    take_exactly(&reader, BR_X16) && take_any(&reader);
    return is_entry ? PLT_ENTRY_SIZE : 0;
}
