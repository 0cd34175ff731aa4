/*
 * Mono emits two shapes of frame on x86-64: one keeps rbp, and the other moves rsp once on the way
 * in and once on each way out.
 */
#include "libprof/mono/frame_rules.h"

#include <string.h>

#define PUSH_RBP       "\x55"
#define MOV_RBP_RSP    "\x48\x8b\xec"
#define MOV_RBP_RSP_AS "\x48\x89\xe5" /* as assemblers, and so LLVM, encode it */
#define SUB_RSP_IMM8   "\x48\x83\xec"
#define SUB_RSP_IMM32  "\x48\x81\xec"
#define ADD_RSP_IMM8   "\x48\x83\xc4"
#define ADD_RSP_IMM32  "\x48\x81\xc4"
#define MOV_EAX_IMM32  "\xb8"
#define MOV_R11_IMM64  "\x49\xbb"
#define LEAVE          "\xc9"
#define RET            "\xc3"
#define CALL           "\xe8"
#define JMP_BY_RIP     "\xff\x25"
#define JMP_RAX        "\xff\xe0"
#define JMP_STACK_SLOT "\xff\x64\x24"
#define LOAD_RAX_SLOT  "\x48\x8b\x44\x24"
#define TOUCH_STACK    "\x48\x85\x24\x24"
/* sub rsp, 4096; test [rsp], rsp; sub rax, 1; cmp rax, 0; jne to the start */
#define TOUCH_PAGES_LOOP                                                                           \
    SUB_RSP_IMM32 "\x00\x10\x00\x00" TOUCH_STACK "\x48\x83\xe8\x01\x48\x83\xf8\x00\x75\xeb"
/* mov [rsp - 24], r11; pop r11: takes off the address of the stub that called it */
#define POP_STUB_ADDRESS "\x4c\x89\x5c\x24\xe8\x41\x5b"

#define WORD                       8
#define CALL_SIZE                  5
#define PLT_ENTRY_SIZE             10 /* jmp [rip + slot], then four bytes of data */
#define REGISTER_RBP               5
#define TOUCHED_PAGE_SIZE          4096
#define FRAME_SIZE_MAX             (1 << 30)
#define SHARED_TRAMPOLINE_SIZE_MAX 1024

struct reader {
    const uint8_t *code;
    size_t size;
    size_t at;
};

/* Steps over these bytes if they are next. */
#define TAKE(reader, bytes) take(reader, bytes, sizeof(bytes) - 1)

static bool take(struct reader *reader, const char *bytes, size_t size)
{
    if (size > reader->size - reader->at || memcmp(reader->code + reader->at, bytes, size) != 0)
        return false;
    reader->at += size;
    return true;
}

/* A signed operand of 0, 1 or 4 bytes. Past the end it is 0. */
static int32_t take_operand(struct reader *reader, size_t size)
{
    int32_t value = 0;
    if (size > reader->size - reader->at)
        return 0;
    memcpy(&value, reader->code + reader->at, size);
    reader->at += size;
    return size == 1 ? (int8_t)value : value;
}

static void add_rule(struct frame_rules *rules, size_t offset, struct prof_frame_rule rule)
{
    rule.offset = offset;
    if (rules->count < FRAME_RULES_MAX)
        rules->items[rules->count++] = rule;
}

static struct prof_frame_rule from_sp(int32_t frame_size, int32_t saved_fp)
{
    return (struct prof_frame_rule){0, PROF_FRAME_SP, frame_size, saved_fp};
}

/*
 * The frame is gone at `exit`, where a return or a tail call follows. Only the first byte of each
 * instruction there gets that rule, so a match inside some longer instruction does no harm.
 */
static void add_exit(struct frame_rules *rules, struct reader *exit, struct prof_frame_rule body)
{
    if (rules->count + 2 > FRAME_RULES_MAX)
        return;
    add_rule(rules, exit->at, from_sp(WORD, 0));
    size_t size = TAKE(exit, MOV_R11_IMM64) ? WORD + 1 : 1;
    exit->at = exit->at + size < exit->size ? exit->at + size : exit->size;
    if (exit->at < exit->size)
        add_rule(rules, exit->at, body);
}

static bool find(struct reader *reader, const void *bytes, size_t size)
{
    const uint8_t *found =
        memmem(reader->code + reader->at, reader->size - reader->at, bytes, size);
    if (found)
        reader->at = found - reader->code + size;
    return found != NULL;
}

static bool derive_with_frame_pointer(struct frame_rules *rules, struct reader reader)
{
    if (!TAKE(&reader, PUSH_RBP))
        return false;
    size_t pushed = reader.at;
    if (!TAKE(&reader, MOV_RBP_RSP) && !TAKE(&reader, MOV_RBP_RSP_AS))
        return false;
    struct prof_frame_rule body = {0, PROF_FRAME_FP, 2 * WORD, -2 * WORD};
    add_rule(rules, pushed, from_sp(2 * WORD, -2 * WORD));
    add_rule(rules, reader.at, body);

    /* One byte is weak evidence, so ask for what follows a real `leave` too. */
    while (find(&reader, LEAVE, 1)) {
        struct reader next = reader;
        if (TAKE(&next, RET) || TAKE(&next, JMP_RAX) || TAKE(&next, JMP_STACK_SLOT))
            add_exit(rules, &reader, body);
    }
    return true;
}

/* Steps over the `sub rsp`s, of which a large frame has one a page. Gives their sum. */
static int32_t take_allocation(struct frame_rules *rules, struct reader *reader)
{
    int64_t total = 0;
    if (TAKE(reader, MOV_EAX_IMM32)) {
        total = (int64_t)take_operand(reader, 4) * TOUCHED_PAGE_SIZE;
        size_t loop = reader->at;
        if (!TAKE(reader, TOUCH_PAGES_LOOP) || total <= 0 || total > FRAME_SIZE_MAX)
            return 0;
        add_rule(rules, loop, (struct prof_frame_rule){.base = PROF_FRAME_UNKNOWN});
        add_rule(rules, reader->at, from_sp(WORD + total, 0));
    }
    do {
        size_t size = TAKE(reader, SUB_RSP_IMM8) ? 1 : TAKE(reader, SUB_RSP_IMM32) ? 4 : 0;
        int32_t step = take_operand(reader, size);
        if (step <= 0 || total + step > FRAME_SIZE_MAX)
            break;
        total += step;
        add_rule(rules, reader->at, from_sp(WORD + total, 0));
    } while (TAKE(reader, TOUCH_STACK));
    return total;
}

/* Steps over one `mov [rsp + slot], register`. */
static bool take_store(struct reader *reader, int *register_number, int32_t *slot)
{
    const uint8_t *bytes = reader->code + reader->at;
    if (reader->size - reader->at < 4 || (bytes[0] != 0x48 && bytes[0] != 0x4c) ||
        bytes[1] != 0x89 || (bytes[2] & 7) != 4 || bytes[2] >= 0xc0 || bytes[3] != 0x24)
        return false;
    static const size_t slot_sizes[] = {0, 1, 4};
    reader->at += 4;
    *register_number = (bytes[0] == 0x4c ? 8 : 0) + (bytes[2] >> 3 & 7);
    *slot = take_operand(reader, slot_sizes[bytes[2] >> 6]);
    return true;
}

static bool derive_without_frame_pointer(struct frame_rules *rules, struct reader reader)
{
    int32_t allocated = take_allocation(rules, &reader);
    if (allocated == 0)
        return false;

    /* Here rbp is an ordinary register, but a caller further up may need it back. */
    struct prof_frame_rule body = from_sp(WORD + allocated, 0);
    int register_number;
    for (int32_t slot; take_store(&reader, &register_number, &slot);) {
        if (register_number == REGISTER_RBP && slot >= 0 && slot < allocated) {
            body.saved_fp = slot - body.frame_size;
            add_rule(rules, reader.at, body);
        }
    }

    char release[7];
    bool is_short = allocated <= INT8_MAX;
    memcpy(stpcpy(release, is_short ? ADD_RSP_IMM8 : ADD_RSP_IMM32), &allocated, sizeof allocated);
    while (find(&reader, release, is_short ? 4 : 7))
        add_exit(rules, &reader, body);
    return true;
}

bool frame_rules_derive(struct frame_rules *rules, const uint8_t *code, size_t size)
{
    struct reader reader = {code, size, 0};
    rules->count = 0;
    if (TAKE(&reader, POP_STUB_ADDRESS))
        add_rule(rules, 0, from_sp(2 * WORD, 0));
    add_rule(rules, reader.at, from_sp(WORD, 0));
    return derive_with_frame_pointer(rules, reader) || derive_without_frame_pointer(rules, reader);
}

size_t shared_trampoline_size(const uint8_t *code)
{
    struct reader reader = {code, SHARED_TRAMPOLINE_SIZE_MAX, 0};
    if (!TAKE(&reader, POP_STUB_ADDRESS))
        return 0;
    for (; reader.at < reader.size; reader.at++) {
        if (TAKE(&reader, LEAVE JMP_STACK_SLOT))
            return reader.at + 1;
        if (TAKE(&reader, LEAVE LOAD_RAX_SLOT))
            return reader.at + 2;
    }
    return 0;
}

const uint8_t *call_target(const uint8_t *code, size_t size)
{
    struct reader reader = {code, size, 0};
    if (size < CALL_SIZE || !TAKE(&reader, CALL))
        return NULL;
    return code + CALL_SIZE + take_operand(&reader, 4);
}

const uint8_t *shared_trampoline_of(const uint8_t *code, size_t size)
{
    return call_target(code, size);
}

size_t plt_entry_size(const uint8_t *code, size_t size)
{
    struct reader reader = {code, size, 0};
    return size >= PLT_ENTRY_SIZE && TAKE(&reader, JMP_BY_RIP) ? PLT_ENTRY_SIZE : 0;
}
