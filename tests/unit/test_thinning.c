/* Thinning keeps each group's totals, and its estimates are unbiased and within their error. */
#include "decoder/model/thinning.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    ROWS = 2000,
    GROUPS = 7,
    TARGET = 200,
    ROUNDS = 400,
    HEAVY_ROW = 3,
    HEAVY_VALUE = 50000000,
};

struct rows {
    struct weight weights[ROWS];
    uint32_t group_of[ROWS];
    bool in_part[ROWS]; /* a tenth of the rows, all light: a biased choice would favour others */
};

/* The squares start at zero, so that afterwards they hold only what the thinning added. */
static void make_rows(struct rows *rows, unsigned short seed[3])
{
    for (uint32_t i = 0; i < ROWS; i++) {
        rows->in_part[i] = erand48(seed) < 0.1;
        uint64_t samples = rows->in_part[i] ? 1 : 1 + nrand48(seed) % 20;
        rows->weights[i] = (struct weight){.samples = samples, .value = samples * 1000 + i};
        rows->group_of[i] = i < GROUPS ? i : nrand48(seed) % (GROUPS - 1);
    }
    rows->weights[HEAVY_ROW].value = HEAVY_VALUE;
    rows->in_part[HEAVY_ROW] = false;
}

static struct weight sum_of_group(const struct rows *rows, uint32_t group)
{
    struct weight sum = {0};
    for (size_t i = 0; i < ROWS; i++) {
        if (rows->group_of[i] == group)
            weight_add(&sum, &rows->weights[i]);
    }
    return sum;
}

static struct weight sum_of_part(const struct rows *rows)
{
    struct weight sum = {0};
    for (size_t i = 0; i < ROWS; i++) {
        if (rows->in_part[i])
            weight_add(&sum, &rows->weights[i]);
    }
    return sum;
}

static void groups_and_heavy_rows_stay_exact(void **state)
{
    (void)state;
    static struct rows before, after;
    make_rows(&before, (unsigned short[]){1, 2, 3});
    after = before;
    thin_weights(after.weights, after.group_of, ROWS, GROUPS, TARGET);

    for (uint32_t group = 0; group < GROUPS; group++) {
        assert_int_equal(sum_of_group(&after, group).value, sum_of_group(&before, group).value);
        assert_int_equal(sum_of_group(&after, group).samples, sum_of_group(&before, group).samples);
    }
    assert_int_equal(after.weights[HEAVY_ROW].value, HEAVY_VALUE);
    size_t kept = 0;
    for (size_t i = 0; i < ROWS; i++)
        kept += weight_exists(&after.weights[i]);
    assert_in_range(kept, TARGET - GROUPS, TARGET);
}

static void a_part_is_right_on_average_and_its_squares_give_its_error(void **state)
{
    (void)state;
    static struct rows rows;
    unsigned short seed[] = {4, 5, 6};
    double error = 0, squared_error = 0, stated_variance = 0;
    for (int round = 0; round < ROUNDS; round++) {
        make_rows(&rows, seed);
        double truth = (double)sum_of_part(&rows).value;
        thin_weights(rows.weights, rows.group_of, ROWS, GROUPS, 2 * (size_t)TARGET);
        thin_weights(rows.weights, rows.group_of, ROWS, GROUPS, TARGET);
        struct weight part = sum_of_part(&rows);
        error += (double)part.value - truth;
        squared_error += pow((double)part.value - truth, 2);
        stated_variance += part.squares;
    }
    assert_true(fabs(error) < 3 * sqrt(squared_error));
    assert_in_range(lround(100 * squared_error / stated_variance), 70, 120);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_and_heavy_rows_stay_exact),
        cmocka_unit_test(a_part_is_right_on_average_and_its_squares_give_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
