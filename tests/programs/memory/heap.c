/*
 * Allocates in known ways. For each function it prints the bytes that were allocated, that are live
 * at the end, that were live at the peak, and the live objects. Arguments choose a scenario.
 */
#include "burn.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#ifdef __clang__
#define SITE __attribute__((noinline))
#else
#define SITE __attribute__((noipa))
#endif

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,bugprone-signal-handler): it leaks on purpose */
void *volatile sink;

static void tell(const char *name, size_t allocated, size_t live, size_t peak, size_t objects)
{
    printf("%s %zu %zu %zu %zu\n", name, allocated, live, peak, objects);
    fflush(stdout);
}

/* Blocks are chained through their first word. */
static void *chain(void *list, void *block)
{
    *(void **)block = list;
    return block;
}

static void *free_chain(void *list)
{
    for (void *next; list; list = next) {
        next = *(void **)list;
        free(list);
    }
    return NULL;
}

SITE static void small_blocks(void)
{
    for (size_t i = 0; i < 110 * MIB / 80; i++)
        sink = malloc(80); /* the line of small blocks */
    tell(__func__, 110 * MIB, 110 * MIB, 110 * MIB, 110 * MIB / 80);
}

SITE static void huge_blocks(void)
{
    for (int i = 0; i < 3; i++)
        sink = calloc(50, MIB);
    tell(__func__, 150 * MIB, 150 * MIB, 150 * MIB, 3);
}

SITE static void grown_blocks(void)
{
    size_t allocated = 0;
    for (int i = 0; i < 2000; i++) {
        void *block = NULL;
        for (size_t size = 64; size <= 65536; allocated += size, size *= 4)
            block = i % 2 ? realloc(block, size) : reallocarray(block, size / 8, 8);
        /* A call that fails leaves the block as it was. */
        static volatile size_t too_much = SIZE_MAX / 4;
        if ((sink = realloc(block, too_much)))
            abort();
    }
    tell(__func__, allocated, 2000 << 16, 2000 << 16, 2000);
}

SITE static void aligned_blocks(void)
{
    for (int i = 0; i < 1000; i++) {
        void *block;
        if (posix_memalign(&block, 256, 32768))
            abort();
        sink = aligned_alloc(64, 32768);
        sink = memalign(4096, 32768);
        sink = valloc(32768);
    }
    tell(__func__, 4000 << 15, 4000 << 15, 4000 << 15, 4000);
}

static void *map(size_t size, int access, int flags)
{
    return mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

SITE static void mappings(void)
{
    char *whole = map(200 * MIB, PROT_READ | PROT_WRITE, 0);
    munmap(whole + 50 * MIB, 80 * MIB);
    munmap(map(30 * MIB, PROT_READ | PROT_WRITE, 0), 30 * MIB);
    sink = mremap(map(4096, PROT_READ | PROT_WRITE, 0), 4096, 40 * MIB, MREMAP_MAYMOVE);
    sink = map(1024 * MIB, PROT_NONE, MAP_NORESERVE);
    tell(__func__, 270 * MIB, 160 * MIB, 160 * MIB, 2);
}

SITE static void *freed_elsewhere(void)
{
    void *list = NULL;
    for (size_t i = 0; i < 300 * MIB / 30000; i++)
        list = chain(list, malloc(30000));
    tell(__func__, 300 * MIB, 0, 300 * MIB, 0);
    return list;
}

SITE static void churn(size_t bytes)
{
    for (size_t done = 0, size = 16; done < bytes; done += size, size = 16 + (size * 7 + 3) % 2000)
        free(sink = malloc(size));
}

SITE static void *leak(void *list, size_t bytes)
{
    for (size_t i = 0; i < bytes / 20000; i++)
        list = chain(list, malloc(20000));
    return list;
}

SITE static void *hoard(void *list, size_t bytes)
{
    for (size_t i = 0; i < bytes / 20000; i++)
        list = chain(list, malloc(20000));
    return list;
}

static void all_kinds(void)
{
    small_blocks();
    huge_blocks();
    grown_blocks();
    aligned_blocks();
    mappings();
    pthread_t thread;
    pthread_create(&thread, NULL, free_chain, freed_elsewhere());
    pthread_join(thread, NULL);
    /* One part in eighty is leaked. */
    for (int i = 0; i < 6000; i++) {
        churn(1600000);
        leak(NULL, 20000);
    }
    tell("churn", 6000 * 1601000L, 0, 0, 0);
    tell("leak", 6000 * 20000, 6000 * 20000, 0, 6000);
}

static void forks(void)
{
    void *inherited = hoard(NULL, 200 * MIB);
    pid_t child = fork();
    if (!child) {
        free_chain(inherited);
        leak(NULL, 120 * MIB);
        exit(0);
    }
    waitpid(child, NULL, 0);
    printf("%d %d\n", getpid(), child);
}

static pthread_key_t key;
static _Atomic int is_done;

/* It is called in every round, also after libprof has let the thread go. */
SITE static void last_words(void *round)
{
    if ((uintptr_t)round == PTHREAD_DESTRUCTOR_ITERATIONS)
        leak(NULL, 2 * MIB);
    else
        pthread_setspecific(key, (char *)round + 1);
}

static void *end_soon(void *unused)
{
    pthread_setspecific(key, (void *)1);
    return unused;
}

static void allocate_in_handler(int number)
{
    (void)number;
    munmap(map(MIB, PROT_READ | PROT_WRITE, 0), MIB);
}

static void *churn_until_done(void *unused)
{
    while (!is_done) {
        errno = EDOM;
        churn(MIB);
        if (errno != EDOM)
            abort();
    }
    return unused;
}

/* Forks, loads libraries, ends threads and takes signals while another thread allocates. */
static void hazards(void)
{
    pthread_t busy, thread;
    pthread_key_create(&key, last_words);
    signal(SIGUSR1, allocate_in_handler);
    pthread_create(&busy, NULL, churn_until_done, NULL);
    for (int i = 0; i < 60; i++) {
        pthread_create(&thread, NULL, end_soon, NULL);
        pthread_join(thread, NULL);
        pthread_kill(busy, SIGUSR1);
        dlclose(dlopen("libm.so.6", RTLD_NOW));
        int status;
        if (!fork()) {
            churn(MIB);
            _exit(7);
        }
        if (wait(&status) < 0 || status != 7 << 8)
            abort();
    }
    is_done = 1;
    pthread_join(busy, NULL);
}

/* Each of these stacks is another site. */
SITE static void *spread(void *list, unsigned path, int depth)
{
    if (!depth)
        list = chain(list, malloc(MIB / 2));
    else if (path & 1)
        sink = list = spread(list, path >> 1, depth - 1);
    else
        sink = list = (char *)spread(list, path >> 1, depth - 1) + (sink == &key);
    return list;
}

/* Does as each line of its input says, and answers with the time. It sleeps in between. */
static void obey(void)
{
    void *hoarded = NULL;
    char word[16];
    for (size_t number; scanf("%15s %zu", word, &number) == 2;) {
        if (!strcmp(word, "leak"))
            leak(NULL, number * MIB);
        else if (!strcmp(word, "hoard"))
            hoarded = hoard(hoarded, number * MIB);
        else if (!strcmp(word, "free"))
            hoarded = free_chain(hoarded);
        else if (!strcmp(word, "burn"))
            BURN(number / 1e3);
        else if (!strcmp(word, "touch"))
            memset(sink = malloc(number * MIB), 1, number * MIB);
        for (size_t i = 0; !strcmp(word, "spread") && i < number; i++)
            spread(NULL, i, 16);
        for (size_t i = 0; !strcmp(word, "map") && i < number; i++)
            sink = map(4096, PROT_READ | PROT_WRITE, 0);
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        printf("%ld.%06ld\n", (long)now.tv_sec, now.tv_nsec / 1000);
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    if (!strcmp(scenario, "forks"))
        forks();
    else if (!strcmp(scenario, "hazards"))
        hazards();
    else if (!strcmp(scenario, "obey"))
        obey();
    else
        all_kinds();
}
/* NOLINTEND(clang-analyzer-unix.Malloc,bugprone-signal-handler) */
