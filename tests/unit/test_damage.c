/* Damages a small profile in every way, and holds the scanner and the loader to what is left. */
#include "decoder/load/loader.h"
#include "format/packer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define BLOCKS          4
#define SAMPLES_A_BLOCK 3
#define HEADER_SIZE     sizeof(struct block_header)
#define START           UINT64_C(1714564800000000)

/* Raw and packed blocks take turns. Block N holds the only samples of function N. */
static uint8_t whole[2048];
static size_t offsets[BLOCKS + 1];
#define WHOLE_SIZE offsets[BLOCKS]

static void put_block(struct writer *file, struct block_header header, struct bytes payload)
{
    block_seal(&header, payload);
    writer_put(file, &header, sizeof header);
    writer_put(file, payload.data, payload.size);
}

static void put_samples(struct writer *file, uint32_t number, enum block_type type)
{
    uint8_t buffer[512];
    struct writer records = writer_over(buffer, sizeof buffer);
    char name[] = {(char)('0' + number)};
    record_put_process(&records, &(struct process_record){.pid = 7, .start_time = START});
    record_put_thread(&records, &(struct thread_record){.id = 1, .tid = 7});
    record_put_code(&records, &(struct code_record){number + 1, .name = bytes_of(name, 1)});

    struct pack pack = {0};
    struct record record;
    for (struct cursor cursor = cursor_over(writer_bytes(&records)); record_next(&cursor, &record);)
        pack_add_record(&pack, record.whole);
    for (uint64_t i = 0; i < SAMPLES_A_BLOCK; i++) {
        uint64_t frame = frame_make(number + 1, 0);
        uint64_t ordinal = number * SAMPLES_A_BLOCK + i;
        struct sample sample = {ordinal, START + ordinal, 1, .value = 1000, 1, &frame};
        record_put_sample(&records, &sample);
        pack_add_sample(&pack, 0, &sample);
    }
    struct packer *packer = packer_new();
    put_block(file, (struct block_header){.type = type, .stream = 1, .sequence = number / 2},
              type == BLOCK_RAW ? writer_bytes(&records) : packer_encode(packer, &pack, START));
    packer_free(packer);
    pack_free(&pack);
}

static void write_whole(void)
{
    struct writer file = writer_over(whole, sizeof whole);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        put_samples(&file, i, i % 2 ? BLOCK_PACKED : BLOCK_RAW);
        offsets[i + 1] = file.size;
    }
}

/* The input of each test is put together here. */
static uint8_t input_bytes[3 * BLOCK_PAYLOAD_MAX];
static struct writer input;

static void begin_with(size_t size)
{
    input = writer_over(input_bytes, sizeof input_bytes);
    writer_put(&input, whole, size);
}

static void append_from(size_t offset)
{
    writer_put(&input, whole + offset, WHOLE_SIZE - offset);
}

static void append_filler(uint8_t byte, size_t size)
{
    memset(input.data + input.size, byte, size);
    input.size += size;
}

struct outcome {
    unsigned blocks; /* a bit for each block whose samples are all there, under their name */
    struct losses losses;
};

#define ALL_BLOCKS ((1u << BLOCKS) - 1)

static struct outcome load(void)
{
    /* In an allocation of just its size, so that the sanitizer sees a read past its end. */
    void *copy = memcpy(malloc(input.size ? input.size : 1), input.data, input.size);
    struct query query = {0};
    struct loader *loader = loader_new(&query, NULL);
    source_read_memory(loader_source(loader), bytes_of(copy, input.size));
    struct profile *profile = loader_finish(loader, NULL);

    struct outcome outcome = {.losses = profile->losses};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        uint32_t function = profile_stack_leaf(profile, row->stack)->function;
        assert_int_equal(row->weight.samples, SAMPLES_A_BLOCK);
        outcome.blocks |= 1u << (*profile->functions.items[function].name - '0');
    }
    profile_free(profile);
    free(copy);
    return outcome;
}

static void expect(unsigned blocks, uint64_t torn, uint64_t corrupt, uint64_t missing_samples)
{
    struct outcome outcome = load();
    assert_int_equal(outcome.blocks, blocks);
    assert_int_equal(outcome.losses.torn_tails, torn);
    assert_int_equal(outcome.losses.corrupt_blocks, corrupt);
    assert_int_equal(outcome.losses.missing_samples, missing_samples);
}

static unsigned block_at(size_t offset)
{
    unsigned block = 0;
    while (block < BLOCKS && offsets[block + 1] <= offset)
        block++;
    return block;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(no_damage)
{
    begin_with(WHOLE_SIZE);
    expect(ALL_BLOCKS, 0, 0, 0);
}

TEST(cut_at_every_byte)
{
    for (size_t size = 0; size < WHOLE_SIZE; size++) {
        begin_with(size);
        expect((1u << block_at(size)) - 1, size != offsets[block_at(size)], 0, 0);
    }
}

TEST(start_missing_up_to_every_byte)
{
    for (size_t from = 1; from <= offsets[BLOCKS - 1]; from++) {
        unsigned first = block_at(from - 1) + 1;
        begin_with(0);
        append_from(from);
        expect(ALL_BLOCKS >> first << first, 0, from != offsets[first], first * SAMPLES_A_BLOCK);
    }
}

TEST(every_bit_flipped)
{
    for (size_t bit = 0; bit < 8 * WHOLE_SIZE; bit++) {
        begin_with(WHOLE_SIZE);
        input.data[bit / 8] ^= 1u << bit % 8;
        struct outcome outcome = load();
        assert_int_equal(outcome.blocks, ALL_BLOCKS & ~(1u << block_at(bit / 8)));
        assert_int_equal(losses_damaged_blocks(&outcome.losses), 1);
    }
}

TEST(tail_of_zeros)
{
    static const size_t sizes[] = {1, HEADER_SIZE - 1, HEADER_SIZE, 4096, 2 * BLOCK_PAYLOAD_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        begin_with(WHOLE_SIZE);
        append_filler(0, sizes[i]);
        expect(ALL_BLOCKS, 0, 0, 0);
    }
}

TEST(torn_block_and_then_zeros)
{
    begin_with(offsets[3] + HEADER_SIZE + 5);
    append_filler(0, 4096);
    expect(0x7, 1, 0, 0);
}

TEST(block_overwritten_with_zeros)
{
    begin_with(WHOLE_SIZE);
    memset(input.data + offsets[1], 0, offsets[2] - offsets[1]);
    expect(0xd, 0, 1, SAMPLES_A_BLOCK);
}

TEST(short_write_and_then_another_writers_block)
{
    for (size_t size = offsets[1] + 1; size < offsets[2]; size++) {
        begin_with(size);
        append_from(offsets[2]);
        expect(0xd, 0, 1, SAMPLES_A_BLOCK);
    }
}

TEST(garbage_between_blocks)
{
    begin_with(offsets[2]);
    append_filler(BLOCK_MAGIC & 0xff, 2 * BLOCK_PAYLOAD_MAX);
    append_from(offsets[2]);
    expect(ALL_BLOCKS, 0, 1, 0);
}

TEST(garbage_at_the_end)
{
    begin_with(WHOLE_SIZE);
    append_filler('x', 100);
    expect(ALL_BLOCKS, 0, 1, 0);
}

TEST(block_removed)
{
    begin_with(offsets[1]);
    append_from(offsets[2]);
    expect(0xd, 0, 0, SAMPLES_A_BLOCK);
    assert_int_equal(load().losses.missing_blocks, 1);
}

TEST(blocks_repeated)
{
    begin_with(WHOLE_SIZE);
    append_from(offsets[1]);
    expect(ALL_BLOCKS, 0, 0, 0);
    assert_int_equal(load().losses.duplicate_samples, 3 * SAMPLES_A_BLOCK);
}

TEST(blocks_out_of_order)
{
    begin_with(0);
    append_from(offsets[2]);
    writer_put(&input, whole, offsets[2]);
    expect(ALL_BLOCKS, 0, 0, 0);
    assert_int_equal(load().losses.missing_blocks, 0);
}

TEST(block_of_an_unknown_type)
{
    begin_with(offsets[2]);
    put_block(&input, (struct block_header){.type = 9}, bytes_of("later", 5));
    append_from(offsets[2]);
    expect(ALL_BLOCKS, 0, 0, 0);
    assert_int_equal(load().losses.newer_blocks, 1);
}

TEST(record_of_an_unknown_type)
{
    begin_with(WHOLE_SIZE);
    put_block(&input, (struct block_header){.type = BLOCK_RAW}, bytes_of("\x63\0\x08\0data", 8));
    expect(ALL_BLOCKS, 0, 0, 0);
}

TEST(malformed_contents_under_good_checksums)
{
    begin_with(offsets[2]);
    put_block(&input, (struct block_header){.type = BLOCK_RAW}, bytes_of("\x07\0\xff\xff", 4));
    put_block(&input, (struct block_header){.type = BLOCK_PACKED}, bytes_of(whole, 64));
    append_from(offsets[2]);
    expect(ALL_BLOCKS, 0, 2, 0);
}

/* If each one cost a checksum of all that it claims, this would take 25 GB of hashing. */
TEST(headers_nested_in_one_another)
{
    struct block_header header = {.type = BLOCK_RAW};
    block_seal(&header, bytes_of(input_bytes, BLOCK_PAYLOAD_MAX));
    begin_with(WHOLE_SIZE);
    while (input.size < 2 * BLOCK_PAYLOAD_MAX)
        writer_put(&input, &header, sizeof header);
    struct outcome outcome = load();
    assert_int_equal(outcome.blocks, ALL_BLOCKS);
    assert_in_range(losses_damaged_blocks(&outcome.losses), 1, 8);
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_damage),
        cmocka_unit_test(cut_at_every_byte),
        cmocka_unit_test(start_missing_up_to_every_byte),
        cmocka_unit_test(every_bit_flipped),
        cmocka_unit_test(tail_of_zeros),
        cmocka_unit_test(torn_block_and_then_zeros),
        cmocka_unit_test(block_overwritten_with_zeros),
        cmocka_unit_test(short_write_and_then_another_writers_block),
        cmocka_unit_test(garbage_between_blocks),
        cmocka_unit_test(garbage_at_the_end),
        cmocka_unit_test(block_removed),
        cmocka_unit_test(blocks_repeated),
        cmocka_unit_test(blocks_out_of_order),
        cmocka_unit_test(block_of_an_unknown_type),
        cmocka_unit_test(record_of_an_unknown_type),
        cmocka_unit_test(malformed_contents_under_good_checksums),
        cmocka_unit_test(headers_nested_in_one_another),
    };
    write_whole();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
