// unwind_loader_churn LIBRARY ROUNDS: four threads keep the loader's and libgcc's locks busy.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdexcept>
#include <thread>
#include <vector>

static std::atomic<long> caught, traced, listed, loaded;

[[gnu::noinline]] static void throw_from(int depth)
{
    std::vector<int> cleaned_up(1);
    if (!depth)
        throw std::runtime_error("as planned");
    throw_from(depth - 1);
}

extern "C" [[gnu::noinline]] void churn(const char *path, long rounds)
{
    for (long round = 0; round < rounds; round++) {
        try {
            throw_from(4);
        } catch (const std::runtime_error &) {
            caught++;
        }
        void *frames[16];
        traced += backtrace(frames, 16) > 2;
        listed += dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr) == 0;
        void *library = dlopen(path, RTLD_LAZY);
        loaded += library && dlsym(library, "work") && dlclose(library) == 0;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    std::thread threads[4];
    for (auto &thread : threads)
        thread = std::thread(churn, argv[1], std::atol(argv[2]));
    for (auto &thread : threads)
        thread.join();
    std::printf("%ld %ld %ld %ld\n", caught.load(), traced.load(), listed.load(), loaded.load());
}
