/* The table of JIT code, against a plain array, beside readers, across fork and out of memory. */
#include "format/record_decode.h"
#include "libprof/signal/modules/jit_table.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define BASE       ((uintptr_t)0x40000000)
#define RECORD_MAX 4096

static atomic_long live_allocations;
static atomic_long allocations_until_failure = -1;

void *__real_malloc(size_t size);
void __real_free(void *memory);
void *__wrap_malloc(size_t size);
void __wrap_free(void *memory);

/* ASan's allocator may be locked for good in a forked child, unless it was idle at the fork. */
static pthread_mutex_t allocator_lock = PTHREAD_MUTEX_INITIALIZER;

void *__wrap_malloc(size_t size)
{
    if (allocations_until_failure-- == 0) {
        errno = ENOMEM;
        return NULL;
    }
    live_allocations++;
    pthread_mutex_lock(&allocator_lock);
    void *memory = __real_malloc(size);
    pthread_mutex_unlock(&allocator_lock);
    return memory;
}

void __wrap_free(void *memory)
{
    live_allocations--;
    pthread_mutex_lock(&allocator_lock);
    __real_free(memory);
    pthread_mutex_unlock(&allocator_lock);
}

static struct prof_code code_at(uintptr_t start, size_t length, const char *name)
{
    return (struct prof_code){
        .size = sizeof(struct prof_code), .start = (void *)start, .length = length, .name = name};
}

static int add(uintptr_t start, size_t length, const char *name)
{
    struct prof_code code = code_at(start, length, name);
    return prof_code_add(&code);
}

/* The result borrows a buffer of this thread's. Its id is 0 if there is no such code. */
static struct code_record record_of(uint64_t frame)
{
    static _Thread_local uint8_t buffer[RECORD_MAX];
    struct writer writer = writer_over(buffer, sizeof buffer - 1);
    struct code_record code = {0};
    struct record record;
    if (jit_put_record(frame_id(frame), &writer)) {
        struct cursor cursor = cursor_over(writer_bytes(&writer));
        if (!record_next(&cursor, &record) || !record_get_code(&record, &code))
            abort();
    }
    return code;
}

static bool is_named(uint64_t frame, const char *name)
{
    struct code_record code = record_of(frame);
    return code.id && code.name.size == strlen(name) &&
           memcmp(code.name.data, name, code.name.size) == 0;
}

static struct jit_match match_at(uintptr_t address)
{
    struct jit_match match = {0};
    jit_find(address, &match);
    return match;
}

/* Every test ends here, so each shows that nothing is left behind. */
static int remove_all(void **state)
{
    (void)state;
    return prof_code_remove(NULL, SIZE_MAX) || live_allocations != 0;
}

static void random_edits_agree_with_an_array(void **state)
{
    (void)state;
    enum {
        SPACE = 60000
    };
    static struct owner {
        int start, end, serial;
    } owners[SPACE];
    char name[16];
    for (int serial = 1; serial <= 40000; serial++) {
        int length = 1 + random() % (serial % 500 ? 8 : 3000);
        int start = random() % (SPACE - length), end = start + length;
        int from = owners[start].serial ? owners[start].start : start;
        int to = owners[end - 1].serial ? owners[end - 1].end : end;
        memset(&owners[from], 0, (to - from) * sizeof *owners);
        if (random() % 4 == 0) {
            assert_int_equal(prof_code_remove((void *)(BASE + start), length), 0);
            continue;
        }
        snprintf(name, sizeof name, "%d", serial);
        assert_int_equal(add(BASE + start, length, name), 0);
        for (int at = start; at < end; at++)
            owners[at] = (struct owner){start, end, serial};
    }
    for (int at = 0; at < SPACE; at++) {
        uint64_t frame = match_at(BASE + at).frame;
        assert_int_equal(frame != 0, owners[at].serial != 0);
        snprintf(name, sizeof name, "%d", owners[at].serial);
        assert_true(!frame || is_named(frame, name));
        assert_true(!frame || (int)frame_offset(frame) == at - owners[at].start);
    }
}

static void a_reader_keeps_the_old_name_of_a_reused_address(void **state)
{
    (void)state;
    add(BASE, 16, "old");
    unsigned ticket = jit_read_begin();
    uint64_t old = match_at(BASE).frame;
    for (int i = 0; i < 100; i++)
        add(BASE, 16, "new");
    assert_true(is_named(old, "old"));
    assert_true(is_named(match_at(BASE).frame, "new"));
    jit_read_end(ticket);
    add(BASE + 16, 16, "other");
    assert_int_equal(record_of(old).id, 0);
}

static void each_rule_holds_until_the_next(void **state)
{
    (void)state;
    const struct prof_frame_rule rules[] = {{0, PROF_FRAME_SP, 8, 0}, {4, PROF_FRAME_SP, 40, -24}};
    struct prof_code code = code_at(BASE, 9, NULL);
    code.rules = rules;
    code.rule_count = 2;
    assert_int_equal(prof_code_add(&code), 0);
    assert_int_equal(match_at(BASE + 3).rule.frame_size, 8);
    assert_int_equal(match_at(BASE + 4).rule.saved_fp, -24);
    assert_int_equal(match_at(BASE + 8).rule.frame_size, 40);
    assert_int_equal(match_at(BASE + 8).frame, 0);
    assert_int_equal(match_at(BASE + 9).rule.base, 0);
    add(BASE, 9, "no rules");
    assert_int_equal(match_at(BASE + 3).rule.base, PROF_FRAME_FP);
}

static void long_names_and_line_tables_are_cut_to_fit_a_record(void **state)
{
    (void)state;
    static char text[3 * 2000 + 1];
    static struct prof_line lines[50000];
    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = "€"[i % 3];
    for (uint32_t i = 0; i < 50000; i++)
        lines[i] = (struct prof_line){10 * i, i + 1};
    struct prof_code code = code_at(BASE, 500000, text);
    code.module = code.file = text;
    code.lines = lines;
    code.line_count = 50000;
    assert_int_equal(prof_code_add(&code), 0);

    struct code_record record = record_of(match_at(BASE).frame);
    assert_int_equal(record.name.size, 1023);
    uint64_t offset = 0, count = 0;
    for (struct cursor cursor = cursor_over(record.lines); cursor.left; count++) {
        offset = cursor_varint(&cursor);
        assert_int_equal(cursor_varint(&cursor), offset / 10 + 1);
    }
    assert_true(count > 200 && offset > 490000);
}

static void shorter_and_longer_structs_work(void **state)
{
    (void)state;
    struct {
        struct prof_code code;
        uint64_t later_field;
    } longer = {code_at(BASE, 8, "longer"), 7};
    longer.code.size = sizeof longer;
    assert_int_equal(prof_code_add(&longer.code), 0);
    assert_true(is_named(match_at(BASE).frame, "longer"));

    struct prof_code shorter = code_at(BASE, 8, "shorter");
    shorter.size = offsetof(struct prof_code, module);
    shorter.module = "past its size";
    assert_int_equal(prof_code_add(&shorter), 0);
    assert_true(is_named(match_at(BASE).frame, "shorter"));
    assert_int_equal(record_of(match_at(BASE).frame).module.size, 0);
}

static void bad_code_is_refused(void **state)
{
    (void)state;
    assert_int_equal(prof_code_add(NULL), -EINVAL);
    assert_int_equal(prof_code_add(&(struct prof_code){.length = 1}), -EINVAL);
    assert_int_equal(add(BASE, 0, "empty"), -EINVAL);
    assert_int_equal(add(UINTPTR_MAX - 3, 8, "wraps"), -EINVAL);
    assert_int_equal(add(BASE, (size_t)1 << 32, "huge"), -E2BIG);
    struct prof_code code = code_at(BASE, 8, "rules");
    code.rule_count = 2;
    assert_int_equal(prof_code_add(&code), -EINVAL);
    code.rules = (struct prof_frame_rule[]){{4, PROF_FRAME_SP, 8, 0}, {0, PROF_FRAME_SP, 8, 0}};
    assert_int_equal(prof_code_add(&code), -EINVAL);
    code.rules = (struct prof_frame_rule[]){{0, PROF_FRAME_SP, 8, 0}, {4, 99, 8, 0}};
    assert_int_equal(prof_code_add(&code), -EINVAL);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        add(BASE + 16 * i, 16, "old");
    int failures = 0;
    for (int error = -ENOMEM; error; failures++) {
        allocations_until_failure = failures;
        errno = EDOM;
        error = add(BASE + 8000, 16, "new");
        allocations_until_failure = -1;
        assert_true(errno == EDOM && (error == 0 || error == -ENOMEM));
        assert_true(is_named(match_at(BASE + 7999).frame, "old"));
        assert_true(is_named(match_at(BASE + 8016).frame, "old"));
    }
    assert_true(failures > 3 && is_named(match_at(BASE + 8000).frame, "new"));
}

/*
 * Writers race to add and remove code of random lengths, so that addresses are reused all the time.
 * A name spells its own range and its rule follows from that, so a reader can check any answer.
 */
#define CHURN_SPACE   4000
#define CHURN_EDITS   20000
#define CHURN_THREADS 4

static atomic_int writers_left;
static atomic_long answers, wrong_answers;

static void spell(char name[static 32], uintptr_t start, size_t length)
{
    snprintf(name, 32, "%" PRIxPTR "+%zu", start, length);
}

static void *add_and_remove(void *seed)
{
    for (int edit = 0; edit < CHURN_EDITS; edit++) {
        uintptr_t start = BASE + rand_r(seed) % CHURN_SPACE;
        size_t length = 1 + rand_r(seed) % 16;
        char name[32];
        spell(name, start, length);
        struct prof_code code = code_at(start, length, name);
        code.rules = &(struct prof_frame_rule){0, PROF_FRAME_SP, 8 * length, 0};
        code.rule_count = 1;
        bool removes = rand_r(seed) % 4 == 0;
        wrong_answers +=
            (removes ? prof_code_remove(code.start, length) : prof_code_add(&code)) != 0;
    }
    writers_left--;
    return NULL;
}

static void *look_up(void *seed)
{
    while (writers_left || answers == 0) {
        uintptr_t address = BASE + rand_r(seed) % CHURN_SPACE;
        unsigned ticket = jit_read_begin();
        struct jit_match match = match_at(address);
        if (rand_r(seed) % 4096 == 0)
            sched_yield(); /* the code may go before its name is asked for */
        if (match.frame) {
            size_t offset = frame_offset(match.frame), length = match.rule.frame_size / 8;
            char name[32];
            spell(name, address - offset, length);
            wrong_answers += offset >= length || !is_named(match.frame, name);
            answers++;
        }
        jit_read_end(ticket);
    }
    return NULL;
}

static void a_name_always_belongs_to_its_range_during_random_edits(void **state)
{
    (void)state;
    pthread_t threads[CHURN_THREADS];
    unsigned seeds[CHURN_THREADS];
    writers_left = CHURN_THREADS / 2;
    for (int i = 0; i < CHURN_THREADS; i++) {
        seeds[i] = random();
        pthread_create(&threads[i], NULL, i % 2 ? look_up : add_and_remove, &seeds[i]);
    }
    for (int i = 0; i < CHURN_THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong_answers, 0);
}

#define SLOTS 300
static atomic_bool stop;
static atomic_long edits;
static pthread_barrier_t all_started;

static void *rewrite_slots(void *unused)
{
    pthread_barrier_wait(&all_started);
    for (char name[16]; !stop; edits++) {
        int slot = random() % SLOTS;
        snprintf(name, sizeof name, "%d", slot);
        add(BASE + 16 * slot, 16, name);
    }
    return unused;
}

static bool every_slot_has_its_name(void)
{
    bool right = true;
    for (int slot = 0; slot < SLOTS; slot++) {
        char name[16];
        snprintf(name, sizeof name, "%d", slot);
        unsigned ticket = jit_read_begin();
        right &= is_named(match_at(BASE + 16 * slot).frame, name);
        jit_read_end(ticket);
    }
    return right;
}

static void *read_slots(void *unused)
{
    pthread_barrier_wait(&all_started);
    while (!stop)
        wrong_answers += !every_slot_has_its_name();
    return unused;
}

static bool forked_child_can_use_the_table(void)
{
    pthread_mutex_lock(&allocator_lock);
    pid_t child = fork();
    pthread_mutex_unlock(&allocator_lock);
    if (child == 0) {
        alarm(60);
        bool whole = every_slot_has_its_name() && add(BASE, 16, "0") == 0;
        long before = live_allocations;
        for (int i = 0; i < 100; i++)
            add(BASE, 16, "0");
        _exit(!whole || live_allocations > before + 20);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void readers_and_forks_see_whole_tables_during_edits(void **state)
{
    (void)state;
    for (int slot = 0; slot < SLOTS; slot++) {
        char name[16];
        snprintf(name, sizeof name, "%d", slot);
        add(BASE + 16 * slot, 16, name);
    }
    pthread_t threads[4];
    pthread_barrier_init(&all_started, NULL, 4 + 1);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i % 2 ? read_slots : rewrite_slots, NULL);
    /* A thread that is starting allocates inside ASan, where allocator_lock does not reach. */
    pthread_barrier_wait(&all_started);
    for (int forks = 0; forks < 20 || edits < 20000; forks++)
        wrong_answers += !forked_child_can_use_the_table();
    stop = true;
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong_answers, 0);
}

/* An argument is another seed. */
int main(int argc, char **argv)
{
    srandom(argc > 1 ? strtoul(argv[1], NULL, 0) : 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_edits_agree_with_an_array, remove_all),
        cmocka_unit_test_teardown(a_reader_keeps_the_old_name_of_a_reused_address, remove_all),
        cmocka_unit_test_teardown(each_rule_holds_until_the_next, remove_all),
        cmocka_unit_test_teardown(long_names_and_line_tables_are_cut_to_fit_a_record, remove_all),
        cmocka_unit_test_teardown(shorter_and_longer_structs_work, remove_all),
        cmocka_unit_test_teardown(bad_code_is_refused, remove_all),
        cmocka_unit_test_teardown(any_allocation_may_fail, remove_all),
        cmocka_unit_test_teardown(a_name_always_belongs_to_its_range_during_random_edits,
                                  remove_all),
        cmocka_unit_test_teardown(readers_and_forks_see_whole_tables_during_edits, remove_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
