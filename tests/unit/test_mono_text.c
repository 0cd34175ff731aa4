/* The Mono agent's options, and its spelling of names. */
#include "common/array.h"
#include "libprof/mono/names.h"
#include "libprof/mono/options.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static char complaints[1024];

static struct agent_options parse(const char *description)
{
    static char text[256];
    snprintf(text, sizeof text, "%s", description);
    complaints[0] = '\0';
    FILE *stream = fmemopen(complaints, sizeof complaints, "w");
    struct agent_options options = agent_options_parse(text, stream);
    fclose(stream);
    return options;
}

static void every_option_is_read(void **state)
{
    (void)state;
    struct agent_options options =
        parse("stat:o=a:b=c.prof,sample-real=250,maxframes=9,alloc=4096,service=shop,help");
    assert_string_equal(complaints, "");
    assert_string_equal(options.sampling.output, "a:b=c.prof");
    assert_string_equal(options.sampling.service, "shop");
    assert_int_equal(options.sampling.clock, PROF_CLOCK_WALL);
    assert_int_equal(options.sampling.frequency, 250);
    assert_int_equal(options.sampling.max_frames, 9);
    assert_int_equal(options.alloc_interval, 4096);
    assert_true(options.help);
    assert_string_equal(parse("stat:socket=/a/b").sampling.socket, "/a/b");
    assert_int_equal(parse("stat").sampling.clock, PROF_CLOCK_DEFAULT);
}

static void options_may_be_typed_loosely(void **state)
{
    (void)state;
    struct agent_options options = parse("stat: Sample = 2 kHz ,,OUT=\"a, b\",alloc=1MiB,\r\n");
    assert_string_equal(complaints, "");
    assert_int_equal(options.sampling.frequency, 2000);
    assert_string_equal(options.sampling.output, "a, b");
    assert_int_equal(options.alloc_interval, 1 << 20);
}

static void a_wrong_option_is_named_and_the_rest_apply(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"heapshot", "\"heapshot\"; --profile=stat takes output=FILE, socket=PATH"},
        {"sample=0", "sample=0: it takes a whole number from 1 to 10000"},
        {"sample=11k", "sample=11k"},
        {"sample=-5", "sample=-5"},
        {"sample=1.5k", "sample=1.5k"},
        {"sample=99999999999999999999999", "from 1 to 10000"},
        {"maxframes", "from 1 to 2048"},
        {"output=", "output, which needs a value"},
        {"o=a,socket=b", "ignoring socket"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char description[100];
        snprintf(description, sizeof description, "stat:%s,service=kept", cases[i][0]);
        struct agent_options options = parse(description);
        assert_non_null(strstr(complaints, cases[i][1]));
        assert_int_equal(options.sampling.frequency, 0);
        assert_string_equal(options.sampling.service, "kept");
    }
}

static void names_are_spelt_as_in_c_sharp(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"N.P:Main ()", "Main", "N.P.Main()"},
        {"N.Tree`1/Node<System.Guid>:Find (int&,single,N.P/Q&)", "Find",
         "N.Tree.Node<Guid>.Find(ref int, float, ref P.Q)"},
        {"S.List`1<T_REF>:.ctor (S.Func`2<int16, N.A[]>&,int[,],byte*)", ".ctor",
         "S.List<T>..ctor(ref Func<short, A[]>, int[,], byte*)"},
        {"N.E:Select<int, N.A> (intptr)", "Select", "N.E.Select<int, A>(IntPtr)"},
        {"N.P/<It>c__Iterator1:S.IEnumerator<int>.get_Current ()", "S.IEnumerator<int>.get_Current",
         "N.P.<It>c__Iterator1.S.IEnumerator<int>.get_Current()"},
        {"(wrapper managed-to-native) N.P:qsort (N.P/Cmp)", "qsort",
         "N.P.qsort(P.Cmp) [managed-to-native]"},
        {"(wrapper managed-to-native) object:__icall_wrapper_mono_f ()", "__icall_wrapper_mono_f",
         "mono_f() [managed-to-native]"},
        {"(wrapper dynamic-method) object:a/b: (c) ()", "a/b: (c)", "a/b: (c)() [dynamic-method]"},
        {"object:ToString ()", "ToString", "object.ToString()"},
        {"(wrapper of no known form", "x", "(wrapper of no known form"},
    };
    struct name name;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        name_method(&name, cases[i][0], cases[i][1]);
        assert_string_equal(name.text, cases[i][2]);
    }
    name_type(&name, "S.G.Dictionary`2/Entry<string, N.A>[]");
    assert_string_equal(name.text, "S.G.Dictionary.Entry<string, A>[]");
}

static void a_long_name_is_cut(void **state)
{
    (void)state;
    char full_name[4000] = "P:F (";
    for (size_t at = 5; at + 5 < sizeof full_name; at += 5)
        memcpy(full_name + at, "int&,", 6);
    struct name name;
    name_method(&name, full_name, "F");
    assert_int_equal(strlen(name.text), 1024);
    assert_memory_equal(name.text, "P.F(ref int, ref int", 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_is_read),
        cmocka_unit_test(options_may_be_typed_loosely),
        cmocka_unit_test(a_wrong_option_is_named_and_the_rest_apply),
        cmocka_unit_test(names_are_spelt_as_in_c_sharp),
        cmocka_unit_test(a_long_name_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
