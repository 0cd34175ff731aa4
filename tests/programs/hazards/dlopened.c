/* Loads libprof late, so that none of its wrappers is reached. Without a path it is a control. */
#include "prof.h"
#include "scenario.h"

#include <dirent.h>
#include <dlfcn.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);

static __thread volatile int in_allocator;

#define WITHOUT_REENTRY(call)                                                                      \
    ({                                                                                             \
        if (in_allocator++)                                                                        \
            abort();                                                                               \
        void *result = (call);                                                                     \
        in_allocator--;                                                                            \
        result;                                                                                    \
    })

void *malloc(size_t size)
{
    return WITHOUT_REENTRY(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return WITHOUT_REENTRY(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size)
{
    return WITHOUT_REENTRY(__libc_realloc(memory, size));
}

void free(void *memory)
{
    WITHOUT_REENTRY((__libc_free(memory), NULL));
}

static void *library;
static atomic_bool finished;

#define CALL(name, ...) (library ? ((__typeof__(&(name)))dlsym(library, #name))(__VA_ARGS__) : 0)

static void load(const char *path)
{
    CHECK(!path || (library = dlopen(path, RTLD_NOW)));
}

static NAMED void *churn_memory(void *unused)
{
    for (size_t size = 1; !finished || thread_seconds() < 0.5; size = size * 3 % 100003) {
        void *volatile memory = malloc(size);
        free(memory);
    }
    measured(__func__, thread_seconds());
    return unused;
}

PLAY(load_libraries_with_tls)
{
    pthread_t older = start_thread(churn_memory, NULL);
    load(arguments[2]);
    struct prof_options options = {sizeof options, .output = arguments[1], .frequency = 4000};
    CHECK(CALL(prof_start, &options) == 0);
    pthread_t younger = start_thread(churn_memory, NULL);
    for (int i = 0; i < 64; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/tls%d.so", arguments[0], i);
        int (*touch)(void) = dlsym(dlopen(path, RTLD_NOW), "touch");
        CHECK(touch() == 1);
        BURN(0.002);
    }
    /* Nothing keeps a program from doing this behind a library that cannot wrap. */
    for (int number = 1; number < NSIG; number++) {
        if (number != SIGURG)
            signal(number, SIG_DFL);
    }
    finished = true;
    join_thread(older);
    join_thread(younger);
    signal(SIGURG, SIG_DFL);
    BURN(0.02);
}

static void *spin(void *unused)
{
    while (!finished)
        continue;
    return unused;
}

static void measure_holdings(int sign)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    int descriptors = 0;
    while (readdir(folder))
        descriptors++;
    closedir(folder);
    char sizes[128] = {0};
    int statm = open("/proc/self/statm", O_RDONLY);
    CHECK(read(statm, sizes, sizeof sizes - 1) > 0 && close(statm) == 0);
    measured("new_pages", sign * strtod(sizes, NULL));
    measured("new_descriptors", sign * descriptors);
}

static void cycle(const char *output, int count)
{
    struct prof_options options = {sizeof options, .output = output, .frequency = 10000};
    for (int i = 0; i < count; i++) {
        options.clock = i % 2 ? PROF_CLOCK_CPU : PROF_CLOCK_WALL;
        CHECK(CALL(prof_start, &options) == 0);
        if (i % 100 == 0)
            BURN(0.005);
        CHECK(CALL(prof_stop) == 0);
    }
}

static NAMED void after_dlclose(void)
{
    BURN_MEASURED(0.2);
}

PLAY(start_and_stop)
{
    load(arguments[1]);
    pthread_t busy[] = {start_thread(spin, NULL), start_thread(spin, NULL)};
    cycle(arguments[0], 100);
    measure_holdings(-1);
    cycle(arguments[0], library ? 10000 : 0);
    measure_holdings(1);
    measured("timers", count_lines("/proc/self/timers", "ID:"));
    CHECK(CALL(prof_start, &(struct prof_options){sizeof(struct prof_options), arguments[0]}) == 0);
    CHECK(!library || dlclose(library) == 0);
    after_dlclose();
    finished = true;
    join_thread(busy[0]);
    join_thread(busy[1]);
}

SCENARIOS(SCENARIO(load_libraries_with_tls), SCENARIO(start_and_stop))
