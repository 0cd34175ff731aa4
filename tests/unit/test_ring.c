/* The ring, read as profd reads it while its writer is stopped or runs on. */
#include "libprof/signal/output/ring.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define PAGE      4096
#define SLOT_SIZE PAGE
#define RING_SIZE (SLOT_SIZE - sizeof(struct ring_control))
#define WORDS_MAX 100

static struct ring ring;
static uint32_t next_number;
static unsigned seed;

static void *mapped(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

static int new_ring(void **state)
{
    (void)state;
    ring_init(&ring, mapped(SLOT_SIZE), SLOT_SIZE);
    next_number = 0;
    seed = 1;
    return 0;
}

/* Every word after the header holds the record's number. Each record opens a batch. */
static struct bytes fill_record(uint32_t *words, size_t count)
{
    words[0] = RECORD_PROCESS | count * sizeof *words << 16;
    for (size_t i = 1; i < count; i++)
        words[i] = next_number;
    return bytes_of(words, count * sizeof *words);
}

static bool append(struct bytes record)
{
    struct writer room;
    bool wraps = record.size > ring_room_to_end(&ring) ||
                 ring_should_wrap_early(&ring, ring.control->stored);
    if ((wraps && !ring_wrap(&ring)) || !ring_reserve(&ring, record.size, &room))
        return false;
    writer_put(&room, record.data, record.size);
    ring_publish(&ring, &room);
    next_number++;
    return true;
}

static bool append_random(void)
{
    uint32_t words[WORDS_MAX];
    return append(fill_record(words, 2 + rand_r(&seed) % (WORDS_MAX - 1)));
}

static void send_all(void)
{
    while (ring.sent != ring.head)
        ring_mark_sent(&ring, ring_unsent_batch(&ring).size);
}

struct reading {
    bool overtaken;
    uint32_t first, count;
};

/* Checks that the records from `start` on are whole and consecutive. */
static struct reading read_from(uint64_t start)
{
    uint8_t copy[RING_SIZE];
    uint64_t head = ring.control->head;
    memcpy(copy, ring.control + 1, sizeof copy);
    atomic_thread_fence(memory_order_acquire);
    struct reading reading = {.overtaken = ring.control->tail > start};
    for (uint64_t at = start; !reading.overtaken && at < head;) {
        uint32_t words[WORDS_MAX];
        memcpy(words, copy + at % RING_SIZE, sizeof *words);
        size_t size = words[0] >> 16;
        assert_in_range(size, sizeof *words, RING_SIZE - at % RING_SIZE);
        if ((uint16_t)words[0] != RECORD_PADDING) {
            assert_in_range(size, 2 * sizeof *words, sizeof words);
            memcpy(words, copy + at % RING_SIZE, size);
            reading.first = reading.count ? reading.first : words[1];
            for (size_t i = 1; i < size / sizeof *words; i++)
                assert_int_equal(words[i], reading.first + reading.count);
            reading.count++;
        }
        at += size;
    }
    return reading;
}

static void test_a_full_ring_refuses_and_keeps_what_is_unsent(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        append_random();
    assert_in_range(next_number, 10, 200);
    assert_int_equal(read_from(0).count, next_number);
    send_all();
    assert_true(append_random());
}

static void test_a_rewind_goes_back_to_what_is_stored_or_still_there(void **state)
{
    (void)state;
    for (int round = 0; round < 2000; round++) {
        uint64_t stored = ring.head;
        ring.control->stored = stored;
        for (int count = rand_r(&seed) % 40; count > 0; count--) {
            assert_true(append_random());
            send_all();
        }
        ring_rewind(&ring);
        assert_int_equal(ring.sent, stored > ring.tail ? stored : ring.tail);
        struct reading again = read_from(ring.sent);
        assert_true(!again.count || again.first + again.count == next_number);
        send_all();
    }
}

static void test_a_scribbled_offset_cannot_mislead_the_writer(void **state)
{
    (void)state;
    for (int round = 0; round < 2000; round++) {
        assert_true(append_random());
        ring.control->stored = (uint64_t)rand_r(&seed) << rand_r(&seed) % 40;
        ring_rewind(&ring);
        assert_false(read_from(ring.sent).overtaken);
        send_all();
    }
}

/* The reader stores each record once `lag` more have been sent. */
static size_t pages_used_with_lag(unsigned lag)
{
    enum {
        LARGE_SLOT = 32 * PAGE,
        RECORDS = 5000
    };
    static uint64_t ends[RECORDS];
    unsigned char resident[LARGE_SLOT / PAGE] = {0};
    uint32_t words[WORDS_MAX];
    ring_init(&ring, mapped(LARGE_SLOT), LARGE_SLOT);
    for (unsigned i = 0; i < RECORDS; i++) {
        assert_true(append(fill_record(words, WORDS_MAX)));
        send_all();
        ends[i] = ring.head;
        resident[(sizeof *ring.control + ring.head_in_ring) / PAGE] = 1;
        if (i >= lag) {
            ring.control->stored = ends[i - lag];
            assert_true(ring.tail <= ring.control->stored);
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < sizeof resident; i++)
        count += resident[i];
    return count;
}

static void test_a_ring_uses_little_more_than_keeps_what_is_not_stored(void **state)
{
    (void)state;
    assert_int_equal(pages_used_with_lag(0), 2);
    assert_int_equal(pages_used_with_lag(40), 8);
    assert_int_equal(pages_used_with_lag(300), 32);
}

static uint8_t *forbidden_page;
static unsigned stops;

static void look_while_stopped(int number)
{
    (void)number;
    struct reading reading = read_from(ring.control->tail);
    assert_int_equal(reading.first + reading.count, next_number);
    stops++;
    mprotect(forbidden_page, PAGE, PROT_READ | PROT_WRITE);
}

/* The record runs into a page that faults, which stops the writer while it copies. */
static void test_a_writer_stopped_in_mid_record_shows_only_whole_ones(void **state)
{
    (void)state;
    forbidden_page = (uint8_t *)mapped(2 * PAGE) + PAGE;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = look_while_stopped}, NULL);
    for (unsigned round = 1; round <= 2000; round++) {
        size_t count = 2 + rand_r(&seed) % (WORDS_MAX - 1);
        uint32_t *words = (uint32_t *)forbidden_page - 1 - rand_r(&seed) % (count - 1);
        struct bytes record = fill_record(words, count);
        mprotect(forbidden_page, PAGE, PROT_NONE);
        assert_true(append(record));
        assert_int_equal(stops, round);
        send_all();
    }
    signal(SIGSEGV, SIG_DFL);
}

static _Noreturn void write_until_killed(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
        if (!append_random())
            send_all();
    }
}

static void test_a_writer_that_races_is_stopped_or_is_killed_tears_nothing(void **state)
{
    (void)state;
    pid_t writer = fork();
    if (!writer)
        write_until_killed();
    for (int round = 0; round < 300; round++) {
        for (int i = 0; i < 100; i++)
            read_from(ring.control->sent);
        kill(writer, SIGSTOP);
        waitpid(writer, NULL, WUNTRACED);
        assert_false(read_from(ring.control->tail).overtaken);
        kill(writer, SIGCONT);
        for (uint64_t head = ring.control->head; head == ring.control->head;)
            usleep(1 + rand_r(&seed) % 100);
    }
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
    assert_true(read_from(ring.control->tail).count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_a_full_ring_refuses_and_keeps_what_is_unsent, new_ring),
        cmocka_unit_test_setup(test_a_rewind_goes_back_to_what_is_stored_or_still_there, new_ring),
        cmocka_unit_test_setup(test_a_scribbled_offset_cannot_mislead_the_writer, new_ring),
        cmocka_unit_test(test_a_ring_uses_little_more_than_keeps_what_is_not_stored),
        cmocka_unit_test_setup(test_a_writer_stopped_in_mid_record_shows_only_whole_ones, new_ring),
        cmocka_unit_test_setup(test_a_writer_that_races_is_stopped_or_is_killed_tears_nothing,
                               new_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
