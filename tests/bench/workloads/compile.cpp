// Something for the C++ compiler to do.
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

std::vector<std::pair<std::string, int>> count_words(const std::string &text)
{
    std::map<std::string, int> counts;
    std::istringstream words(text);
    for (std::string word; words >> word;)
        counts[word]++;
    std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
    std::sort(ranked.begin(), ranked.end(),
              [](const auto &left, const auto &right) { return left.second > right.second; });
    return ranked;
}
