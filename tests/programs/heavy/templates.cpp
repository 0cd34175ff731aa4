// A few seconds of work for a compiler.
#include <regex>

bool matches(const std::string &text, const char *pattern)
{
    return std::regex_search(text, std::regex(pattern));
}
