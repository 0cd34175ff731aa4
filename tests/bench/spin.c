/*
 * spin THREADS FRAMES SECONDS [LIBRARY...]: each thread reads the time stamp counter for that much
 * CPU time, at that depth, through the libraries in turn. A gap between readings is time taken
 * from the program. It prints their sum, its CPU time, its resident memory, and the part of that
 * which is no file's.
 */
#include "descend.h"
#include "stopwatch.h"

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THREADS_MAX   1000
#define LIBRARIES_MAX 1000
/* In counts. A shorter gap is the loop's own, and in a longer one another process had the CPU. */
#define GAP_MIN          1000
#define GAP_MAX          1000000
#define COUNTS_A_STRETCH 50000000

static double seconds;
static int frames;
static atomic_ulong lost_counts;
static pthread_barrier_t all_done;

static void spin(void)
{
    uint64_t lost = 0;
    while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds * 1e9) {
        for (uint64_t last = __rdtsc(), end = last + COUNTS_A_STRETCH, now; last < end;
             last = now) {
            now = __rdtsc();
            if (now - last < GAP_MIN || now - last > GAP_MAX)
                continue;
            lost += now - last;
            if (stopwatch_note_gap)
                stopwatch_note_gap(last, now);
        }
    }
    lost_counts += lost;
}

static void *run(void *descent)
{
    descend(descent, frames - FRAMES_BESIDE_STEPS);
    pthread_barrier_wait(&all_done);
    return NULL;
}

static long kibibytes_of(const char *name)
{
    char text[4096] = "";
    FILE *summary = fopen("/proc/self/smaps_rollup", "r");
    if (!summary || !fread(text, 1, sizeof text - 1, summary) || !strstr(text, name))
        err(1, "smaps_rollup");
    fclose(summary);
    return atol(strstr(text, name) + strlen(name));
}

static void load_steps(struct descent *descent, char **paths, int count)
{
    static descent_step *steps[LIBRARIES_MAX];
    for (int index = 0; index < count; index++) {
        void *library = dlopen(paths[index], RTLD_NOW);
        if (!library)
            errx(1, "%s", dlerror());
        steps[index] = (descent_step *)dlsym(library, "step");
    }
    descent->steps = steps;
    descent->step_count = count;
}

int main(int argc, char **argv)
{
    int thread_count = argc < 4 ? 0 : atoi(argv[1]);
    if (thread_count < 1 || thread_count > THREADS_MAX || argc - 4 > LIBRARIES_MAX)
        return 2;
    frames = atoi(argv[2]);
    seconds = atof(argv[3]);
    struct descent descent = {own_steps, OWN_STEP_COUNT, spin};
    if (argc > 4)
        load_steps(&descent, argv + 4, argc - 4);

    double start = nanoseconds_on(CLOCK_MONOTONIC);
    uint64_t first_count = __rdtsc();
    pthread_barrier_init(&all_done, NULL, thread_count);
    for (pthread_t thread; --thread_count;)
        pthread_create(&thread, NULL, run, &descent);
    run(&descent);
    double unit = (nanoseconds_on(CLOCK_MONOTONIC) - start) / (double)(__rdtsc() - first_count);
    printf("{\"lost\": %f, \"cpu\": %f, \"resident\": %ld, \"unshared\": %ld}\n",
           (double)lost_counts * unit / 1e9, nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) / 1e9,
           kibibytes_of("\nRss:"), kibibytes_of("\nPss_Anon:") + kibibytes_of("\nPss_Shmem:"));
}
