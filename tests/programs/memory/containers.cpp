// Allocates through each form of operator new, and prints what each function leaves live.
// As a library it is loaded by a C program, which has no operator new of its own.
#include <cstdio>
#include <memory>
#include <new>
#include <vector>

#ifdef __clang__
#define SITE extern "C" __attribute__((noinline))
#else
#define SITE extern "C" __attribute__((noipa))
#endif

struct alignas(256) Aligned {
    char bytes[32768];
};

struct Plain {
    char bytes[30000];
};

void *volatile sink;

SITE void objects()
{
    for (int i = 0; i < 1000; i++) {
        sink = new Plain;
        sink = new (std::nothrow) char[30000];
        sink = new Aligned;
        sink = new (std::nothrow) Aligned[1];
    }
    std::printf("objects %d\n", 2000 * 30000 + 2000 * 32768);
}

SITE void vectors()
{
    auto *all = new std::vector<char>[4000];
    for (int i = 0; i < 4000; i++)
        all[i].reserve(30000);
    sink = all;
    std::printf("vectors %d\n", 4000 * 30000);
}

SITE void deleted()
{
    std::vector<std::unique_ptr<Plain>> plain;
    std::vector<std::unique_ptr<Aligned[]>> aligned;
    for (int i = 0; i < 2000; i++) {
        plain.emplace_back(new Plain);
        aligned.emplace_back(new Aligned[1]);
    }
    std::printf("deleted 0\n");
}

extern "C" int run()
{
    objects();
    vectors();
    deleted();
    return 0;
}

extern "C" int fail()
{
    static volatile std::size_t too_much = ~std::size_t(0) / 4;
    try {
        sink = new char[too_much];
    } catch (const std::bad_alloc &) {
        return new (std::nothrow) char[too_much] != nullptr;
    }
    return 1;
}

int main(int argc, char **)
{
    return run() || (argc == 1 && fail());
}
