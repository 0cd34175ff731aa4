/* Untrusted and overlong names on a terminal. */
#include "decoder/text/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void expect(char *fitted, const char *expected)
{
    assert_string_equal(fitted, expected);
    free(fitted);
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(what_could_steer_a_terminal_is_escaped)
{
    expect(text_fit("a\033[2J\r\n\x7f", TEXT_UNLIMITED), "a\\x1b[2J\\x0d\\x0a\\x7f");
    expect(text_fit("\xc2\x9b \xe2\x80\xac \xff \xe2\x80", TEXT_UNLIMITED),
           "\\u009b \\u202c \\xff \\xe2\\x80");
}

TEST(width_is_in_columns)
{
    assert_int_equal(text_width("\u65e5\u672ce\u0301"), 5);
    expect(text_fit("abcdefghijklmnop", 9), "abc...nop");
    for (size_t columns = 0; columns < 14; columns++) {
        char *fitted = text_fit("\u65e5\u672c\u8a9e\033\u306e\u540d", columns);
        assert_in_range(text_width(fitted), 0, columns);
        free(fitted);
    }
}

TEST(a_cpp_name_gives_up_first_what_says_least)
{
    const char *name =
        "app::store::Table<std::vector<long>, int>::insert(std::string const&) const";
    expect(text_fit_function(name, 80), name);
    expect(text_fit_function(name, 74),
           "app::store::Table<std::vector<..>, int>::insert(std::string const&) const");
    expect(text_fit_function(name, 60),
           "app::store::Table<std::vector<..>, int>::insert(..) const");
    expect(text_fit_function(name, 40), "app::store::Table<..>::insert(..) const");
    expect(text_fit_function(name, 30), "Table<..>::insert(..) const");
}

TEST(operators_and_scopes_in_brackets_are_kept)
{
    expect(text_fit_function("a::Log<char>::operator<<(char const*, int)", 26),
           "a::Log<..>::operator<<(..)");
    expect(text_fit_function("(anonymous namespace)::Sum::operator()(long, long)", 44),
           "(anonymous namespace)::Sum::operator()(..)");
    expect(text_fit_function("<alloc::vec::Vec<my::Thing> as core::ops::Drop>::drop", 50),
           "<alloc::vec::Vec<..> as core::ops::Drop>::drop");
}

TEST(a_dotnet_name_keeps_its_class_and_method)
{
    expect(text_fit_function("System.Collections.Hashtable.Insert(object, bool)", 20),
           "Hashtable.Insert(..)");
    expect(text_fit_function("System.Text.Builder..ctor(string)", 17), "Builder..ctor(..)");
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_could_steer_a_terminal_is_escaped),
        cmocka_unit_test(width_is_in_columns),
        cmocka_unit_test(a_cpp_name_gives_up_first_what_says_least),
        cmocka_unit_test(operators_and_scopes_in_brackets_are_kept),
        cmocka_unit_test(a_dotnet_name_keeps_its_class_and_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
