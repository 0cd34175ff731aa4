/* C++ whose names need demangling, with the standard library's deep chains of inlined code. */
#include <algorithm>
#include <cstdlib>
#include <vector>

namespace shapes
{
template <typename Side> struct Box {
    std::vector<Side> sides;
    __attribute__((noinline)) Side longest(int skipped) const
    {
        return *std::max_element(sides.begin() + skipped, sides.end());
    }
};
} // namespace shapes

namespace
{
__attribute__((noinline)) void arrange(std::vector<long> &sides)
{
    std::sort(sides.begin(), sides.end(), [](long a, long b) { return a % 7 < b % 7; });
}
} // namespace

int main(int argc, char **)
{
    shapes::Box<long> box;
    for (int i = 0; i < argc * 100; i++)
        box.sides.push_back(random());
    arrange(box.sides);
    return box.longest(argc) == 0;
}
