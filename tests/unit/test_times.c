/* Times as people type them. */
#include "common/array.h"
#include "decoder/query/times.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define NOW (1714570200 * MICROSECONDS_PER_SECOND) /* 2024-05-01 15:30:00 CEST */

static void expect_after(const char *text, uint64_t after, const char *expected)
{
    uint64_t time;
    const char *problem = time_parse(text, NOW, after, &time);
    if (problem)
        fail_msg("'%s' %s", text, problem);
    if (strcmp(time_format(time).text, expected) != 0)
        fail_msg("'%s' gave %s", text, time_format(time).text);
}

#define EXPECT(expected, ...)                                                                      \
    for (const char *const *text = (const char *const[]){__VA_ARGS__, NULL}; *text; text++)        \
    expect_after(*text, 0, expected)

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(ages)
{
    EXPECT("2024-05-01 15:20:00 CEST", "10m", "10M", " 10 min ", "10 minutes ago", "-10m", "600s",
           "now-10m", "10m\r\n");
    EXPECT("2024-05-01 14:00:00 CEST", "1h30m", "1.5h", "1 hour 30 minutes");
    EXPECT("2024-04-24 15:30:00 CEST", "7d", "1w");
    EXPECT("2024-05-01 15:30:00 CEST", "now");
}

TEST(a_time_of_day_is_the_last_one_so_far)
{
    EXPECT("2024-05-01 14:00:00 CEST", "14:00", "14:00:00", "2pm", "2 PM", "2:00 p.m.", "12:00Z",
           "12:00 UTC", "today 14:00", "14:00 CEST");
    EXPECT("2024-04-30 16:00:00 CEST", "16:00", "yesterday 16:00", "Yesterday, 4pm");
}

TEST(an_end_is_the_first_one_after_the_start)
{
    expect_after("00:10", NOW - 16 * 3600 * MICROSECONDS_PER_SECOND, "2024-05-01 00:10:00 CEST");
    expect_after("16:00", NOW - 3600 * MICROSECONDS_PER_SECOND, "2024-05-01 16:00:00 CEST");
    expect_after("14:05", NOW - 74 * 3600 * MICROSECONDS_PER_SECOND, "2024-04-28 14:05:00 CEST");
}

TEST(dates)
{
    EXPECT("2024-04-26 09:00:00 CEST", "26/04/2024 9:00", "4/26/2024 9am", "26.4.2024 09:00",
           "04-26-2024 09:00");
    EXPECT("2024-04-04 00:00:00 CEST", "4/4/2024");
    EXPECT("2024-03-05 00:00:00 CET", "2024-03-05", "2024/3/5", "20240305", "5 Mar 2024",
           "March 5, 2024", "mar 5", "5 March");
    EXPECT("2024-03-05 14:00:00 CET", "Mar 5 14:00", "5 Mar 14:00", "Tue, 5 Mar 2024 13:00:00 GMT",
           "Tue Mar  5 14:00:00 CET 2024");
    EXPECT("2023-12-24 00:00:00 CET", "Dec 24");
}

TEST(iso_8601_and_epoch_seconds)
{
    EXPECT("2024-05-01 14:00:00 CEST", "2024-05-01T14:00", "2024-05-01 14:00:00",
           "2024-05-01t12:00:00z", "2024-05-01T12:00:00.250Z", "2024-05-01T08:00:00-04:00",
           "2024-05-01 17:30 +0530", "20240501T120000Z", "2024-05-01 14:00:00 CEST", "@1714564800",
           "1714564800");
}

TEST(microseconds_are_kept)
{
    uint64_t time;
    assert_null(time_parse("2024-05-01T12:00:00.123457Z", NOW, 0, &time));
    assert_string_equal(time_format_iso(time).text, "2024-05-01T12:00:00.123457Z");
}

TEST(what_is_unclear_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"10", "no unit"},
        {"03/04/2024", "day or the month"},
        {"3.4.24", "day or the month"},
        {"2024-02-30", "month does not have"},
        {"25:00", "not a time"},
        {"", "not a time"},
        {"14:00 EST", "+02:00"},
        {"1e3s", "not a time"},
        {"@99999999999999", "range"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t time;
        const char *problem = time_parse(cases[i][0], NOW, 0, &time);
        if (!problem || !strstr(problem, cases[i][1]))
            fail_msg("'%s' %s", cases[i][0], problem ? problem : "was accepted");
    }
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(ages),
        cmocka_unit_test(a_time_of_day_is_the_last_one_so_far),
        cmocka_unit_test(an_end_is_the_first_one_after_the_start),
        cmocka_unit_test(dates),
        cmocka_unit_test(iso_8601_and_epoch_seconds),
        cmocka_unit_test(microseconds_are_kept),
        cmocka_unit_test(what_is_unclear_is_refused_with_its_cause),
    };
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
