/* Whatever is written as a difference reads back as it would have in full. */
#include "format/batch_reader.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define BUFFER_SIZE (8u << 20)

static uint8_t full_bytes[BUFFER_SIZE], short_bytes[BUFFER_SIZE];
static struct writer full, shortened;
static struct last_sample last_sample;
static struct last_code last_code;
static unsigned seed;

static void begin_batch(void)
{
    record_put_process(&full, &(struct process_record){0});
    record_put_process(&shortened, &(struct process_record){0});
    delta_begin_batch(&last_sample, &last_code);
}

static int begin(void **state)
{
    (void)state;
    full = writer_over(full_bytes, sizeof full_bytes);
    shortened = writer_over(short_bytes, sizeof short_bytes);
    seed = 1;
    begin_batch();
    return 0;
}

static unsigned below(unsigned limit)
{
    return rand_r(&seed) % limit;
}

static uint64_t any_number(void)
{
    uint64_t bits = (uint64_t)rand_r(&seed) << 42 ^ (uint64_t)rand_r(&seed) << 21 ^ rand_r(&seed);
    return below(2) ? bits >> below(64) : ~(bits >> below(64));
}

static void put_sample(const struct sample *sample)
{
    uint32_t new_frames = delta_new_frames(&last_sample, sample);
    size_t full_before = full.size, short_before = shortened.size;
    assert_true(record_put_sample(&full, sample));
    delta_put_sample(&shortened, &last_sample, sample, new_frames);
    assert_in_range(full.size - full_before, 1, sample_size_max(sample->depth));
    assert_in_range(shortened.size - short_before, 1, sample_size_max(new_frames));
}

static void put_code(const struct code_record *code)
{
    size_t start = shortened.size;
    assert_true(record_put_code(&full, code) && record_put_code(&shortened, code));
    delta_shorten_code(&shortened, start, &last_code);
}

static void assert_reads_back(void)
{
    static uint8_t again_bytes[BUFFER_SIZE];
    static struct batch_reader reader;
    struct writer again = writer_over(again_bytes, sizeof again_bytes);
    batch_reader_start(&reader, writer_bytes(&shortened));
    for (struct record record; batch_reader_next(&reader, &record);) {
        if (record.type == RECORD_SAMPLE)
            record_put_sample(&again, &reader.sample);
        else
            writer_put(&again, record.whole.data, record.whole.size);
    }
    assert_false(reader.records.failed);
    assert_int_equal(again.size, full.size);
    assert_memory_equal(again_bytes, full_bytes, full.size);
}

static void test_any_samples_read_back(void **state)
{
    (void)state;
    static uint64_t frames[STACK_DEPTH_MAX];
    struct sample sample = {0};
    uint64_t *const fields[] = {&sample.ordinal, &sample.time,  &sample.thread, &sample.labels,
                                &sample.value,   &sample.count, &sample.summed, &sample.detail};
    for (int round = 0; round < 3000; round++) {
        if (!below(50))
            begin_batch();
        for (unsigned count = below(12); count; count--)
            *fields[below(sizeof fields / sizeof *fields)] = any_number();
        sample.metric = below(4) ? sample.metric : any_number();
        sample.flags = below(4) ? sample.flags : any_number();
        uint32_t kept = below(sample.depth + 1), room = STACK_DEPTH_MAX - kept;
        uint32_t added = below(100) ? below(8) % (room + 1) : room;
        sample.depth = kept + added;
        uint64_t *leaf = frames + STACK_DEPTH_MAX - sample.depth;
        for (uint32_t i = 0; i < added; i++)
            leaf[i] = below(2) ? any_number() : frame_make(below(3), below(3));
        sample.frames = leaf;
        put_sample(&sample);
    }
    assert_reads_back();
}

/* Of two letters, so that texts share their starts and ends in every way. */
static struct bytes any_text(uint8_t text[static 300])
{
    size_t size = below(20) ? below(6) : below(300);
    for (size_t i = 0; i < size; i++)
        text[i] = below(4) ? 'a' : 0;
    return bytes_of(text, size);
}

static void test_any_code_reads_back(void **state)
{
    (void)state;
    uint8_t texts[4][300];
    for (int round = 0; round < 20000; round++) {
        if (!below(50))
            begin_batch();
        put_code(&(struct code_record){any_number(), any_number(), any_number(), any_number(),
                                       any_text(texts[0]), any_text(texts[1]), any_text(texts[2]),
                                       any_text(texts[3]), below(2)});
    }
    assert_reads_back();
}

static void test_a_sample_that_moves_only_its_leaf_takes_twelve_bytes(void **state)
{
    (void)state;
    uint64_t frames[200];
    for (size_t i = 0; i < 200; i++)
        frames[i] = frame_make(1 + i % 3, 100 * i);
    struct sample sample = {
        .time = 1800000000000000, .value = 1001001, .depth = 200, .frames = frames};
    put_sample(&sample);
    size_t before = shortened.size;
    sample.ordinal++;
    sample.time += 1001;
    frames[0] += 5000;
    put_sample(&sample);
    assert_int_equal(shortened.size - before, 12);
    assert_reads_back();
}

static void test_a_writer_keeps_to_the_limit_that_a_reader_enforces(void **state)
{
    (void)state;
    char name[400];
    size_t last_size = 0, first_delta = 0, delta_size = 0;
    for (unsigned id = 1; id < 1000; id++) {
        snprintf(name, sizeof name, "%0*u", (int)sizeof name - 1, id);
        size_t start = shortened.size;
        put_code(&(struct code_record){.id = id, .name = bytes_of_text(name, sizeof name)});
        last_size = shortened.size - start;
        if (id == 2)
            first_delta = start, delta_size = last_size;
    }
    assert_in_range(delta_size, 12, 20);
    assert_in_range(last_size, sizeof name, DELTA_CODE_SIZE_MAX);
    assert_reads_back();

    static struct batch_reader reader;
    writer_put(&shortened, short_bytes + first_delta, delta_size);
    batch_reader_start(&reader, writer_bytes(&shortened));
    for (struct record record; batch_reader_next(&reader, &record);)
        continue;
    assert_true(reader.records.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_any_samples_read_back, begin),
        cmocka_unit_test_setup(test_any_code_reads_back, begin),
        cmocka_unit_test_setup(test_a_sample_that_moves_only_its_leaf_takes_twelve_bytes, begin),
        cmocka_unit_test_setup(test_a_writer_keeps_to_the_limit_that_a_reader_enforces, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
