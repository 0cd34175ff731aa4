// Waits for C++'s locks, and prints each lock, holder, waiter and the seconds by its own clock.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>

#ifdef __clang__
#define SITE extern "C" __attribute__((noinline))
#else
#define SITE extern "C" __attribute__((noipa))
#endif

namespace bank
{
std::mutex vault;
struct {
    long entries[8];
    std::shared_timed_mutex guard;
} books;
} // namespace bank

static std::atomic<int> held;

SITE void hold()
{
    {
        std::lock_guard<std::mutex> guard(bank::vault);
        held++;
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
    }
    held++;
}

SITE void write_all()
{
    {
        std::unique_lock<std::shared_timed_mutex> guard(bank::books.guard);
        held++;
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
    }
    held++;
}

SITE void take()
{
    std::lock_guard<std::mutex> guard(bank::vault);
}

SITE void read_one()
{
    std::shared_lock<std::shared_timed_mutex> guard(bank::books.guard);
}

static void meet(const char *names, void (*holder)(), void (*waiter)())
{
    held = 0;
    std::thread thread(holder);
    while (!held)
        std::this_thread::yield();
    auto start = std::chrono::steady_clock::now();
    waiter();
    std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    std::printf("%s %f\n", names, waited.count());
    thread.join();
}

int main()
{
    meet("bank::vault hold take", hold, take);
    meet("bank::books+0x40 write_all read_one", write_all, read_one);
}
