// Three lambdas in one function, all inlined. Prints the seconds that each took.
#include "burn.h"

#include <cstdio>

int main()
{
    auto first = []() __attribute__((always_inline))
    {
        return BURN(0.05);
    };
    auto second = []() __attribute__((always_inline))
    {
        return BURN(0.1);
    };
    {
        auto third = []() __attribute__((always_inline))
        {
            return BURN(0.2);
        };
        double last = third(), middle = second();
        std::printf("%f %f %f\n", first(), middle, last);
    }
}
