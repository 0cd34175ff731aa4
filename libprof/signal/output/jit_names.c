#include "libprof/signal/output/jit_names.h"

#include "format/perf_map.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/text.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/sink.h"
#include "libprof/signal/run/run.h"

#include <fcntl.h>
#include <sys/stat.h>

/* These keep a handler to about a millisecond, and all handlers to under 1% of a core. */
#define STEP_INTERVAL (250 * MILLISECOND)
#define READ_SIZE     (32u << 10)
#define READS_A_STEP  8

/* A file's times come from the kernel's tick, and so lag the clock. */
#define FILE_TIME_LAG (20 * MILLISECOND)

#define GRANULE   16 /* bytes of code */
#define SET_BITS  (1u << 20)
#define WORD_BITS 64

/* A bit for each granule. Addresses 16 MiB apart share one, which costs only a needless name. */
struct address_set {
    _Atomic uint64_t words[SET_BITS / WORD_BITS];
};

static struct address_set ever_sampled;
/* Those first sampled since the last pass began. One set fills while a pass uses the other. */
static struct address_set fresh[2];
static _Atomic unsigned filling;
static _Atomic bool has_any, has_fresh;

/* A pass reads the map for lines that cover a fresh address, or are new and cover any. */
static struct progress {
    uint32_t sink_generation;
    bool is_sent; /* to profd */
    int64_t due_at;
    bool is_in_pass;
    uint64_t offset;
    uint64_t new_from;   /* where the last pass ended */
    int64_t finished_at; /* the map's modification time, at the last `last_chance` */
} progress;

/* False if it was there. */
static bool set_add(struct address_set *set, uint64_t address)
{
    _Atomic uint64_t *word = &set->words[address / GRANULE % SET_BITS / WORD_BITS];
    uint64_t bit = UINT64_C(1) << address / GRANULE % WORD_BITS;
    return !(*word & bit) && !(atomic_fetch_or(word, bit) & bit);
}

/* Whether the set has any address of the entry. If it `adds`, it has them all afterwards. */
static bool set_meets(struct address_set *set, const struct perf_map_entry *entry, bool adds)
{
    uint64_t first = entry->address / GRANULE;
    uint64_t last = SMALLER((entry->address + entry->size - 1) / GRANULE, first + SET_BITS);
    bool meets = false;
    for (uint64_t at = first / WORD_BITS; at <= last / WORD_BITS; at++) {
        uint64_t mask = UINT64_MAX;
        if (at == first / WORD_BITS)
            mask <<= first % WORD_BITS;
        if (at == last / WORD_BITS)
            mask &= UINT64_MAX >> (WORD_BITS - 1 - last % WORD_BITS);
        _Atomic uint64_t *word = &set->words[at % (SET_BITS / WORD_BITS)];
        meets |= ((adds ? atomic_fetch_or(word, mask) : *word) & mask) != 0;
    }
    return meets;
}

static void set_clear(struct address_set *set)
{
    /* Pages that were never written stay free. */
    for (size_t i = 0; i < SET_BITS / WORD_BITS; i++) {
        if (set->words[i])
            set->words[i] = 0;
    }
}

void jit_names_notice(uint64_t address)
{
    if (!has_any)
        has_any = true;
    if (destination_is_file() && set_add(&ever_sampled, address)) {
        set_add(&fresh[filling], address);
        has_fresh = true;
    }
}

/* Anyone can put a file in /tmp, and an earlier process with this pid may have left one. */
static bool is_ours(const struct stat *status)
{
    return S_ISREG(status->st_mode) &&
           (status->st_uid == run_first_uid() || status->st_uid == KERNEL(geteuid)) &&
           (nanoseconds_of(status->st_mtim) + FILE_TIME_LAG) / MICROSECOND >=
               (int64_t)run_start_time();
}

/* Negative if there is no map to trust. */
static int open_map(struct stat *status)
{
    char path[32];
    struct writer writer = writer_over(path, sizeof path);
    text_put(&writer, "/tmp/perf-");
    text_put_number(&writer, run_pid());
    text_put(&writer, ".map");
    text_end(&writer);
    /* Even opening a FIFO or a device has effects. */
    if (KERNEL(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW) || !is_ours(status))
        return -1;
    int map = KERNEL(openat, AT_FDCWD, path,
                     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0);
    if (map < 0 || (!KERNEL(fstat, map, status) && is_ours(status)))
        return map;
    KERNEL(close, map);
    return -1;
}

static bool write_records(struct writer *records)
{
    struct bytes payload = writer_bytes(records);
    records->size = 0;
    return !payload.size || sink_send((struct block_header){.type = BLOCK_LOOSE}, payload, -1);
}

static bool write_names(struct bytes lines)
{
    static uint8_t name[PERF_MAP_TEXT_MAX];
    static struct perf_map_entry entry;
    struct address_set *wanted = &fresh[!filling];
    struct writer records = sink_scratch();
    struct cursor text = cursor_over(lines);
    while (perf_map_next(&text, &entry)) {
        bool is_new = progress.offset + (lines.size - text.left) > progress.new_from;
        if (!set_meets(wanted, &entry, false) &&
            !(is_new && set_meets(&ever_sampled, &entry, false)))
            continue;
        /* A reader lets the later record win, so later lines over this one must follow it. */
        set_meets(wanted, &entry, true);
        struct code_record code = perf_map_code(&entry, name);
        if (!record_put_code(&records, &code) &&
            !(write_records(&records) && record_put_code(&records, &code)))
            return false;
    }
    return write_records(&records);
}

static void begin_pass(bool from_start)
{
    progress.is_in_pass = true;
    filling = !filling;
    progress.offset = atomic_exchange(&has_fresh, false) || from_start ? 0 : progress.new_from;
}

/* False once the pass has ended, or cannot go on for now. */
static bool continue_pass(int map, bool last_chance)
{
    static uint8_t buffer[READ_SIZE];
    long size = progress.offset < PERF_MAP_SIZE_MAX
                    ? KERNEL(pread64, map, buffer, sizeof buffer, progress.offset)
                    : 0;
    bool is_last = size < (long)sizeof buffer;
    struct bytes text = bytes_of(buffer, LARGER(size, 0));
    struct bytes lines = is_last && last_chance ? text : perf_map_whole_lines(text);
    if (!write_names(lines))
        return false;
    progress.offset += lines.size || is_last ? lines.size : text.size;
    if (!is_last)
        return true;
    progress.is_in_pass = false;
    progress.new_from = progress.offset;
    set_clear(&fresh[!filling]);
    return false;
}

static void write_some(int map, const struct stat *status)
{
    if ((uint64_t)status->st_size < progress.new_from)
        progress.new_from = 0;
    if (!progress.is_in_pass && (has_fresh || (uint64_t)status->st_size > progress.new_from))
        begin_pass(false);
    for (int i = 0; i < READS_A_STEP && progress.is_in_pass && continue_pass(map, false); i++)
        continue;
}

/* Java writes its whole map anew, so the last pass treats every line as new. */
static void write_all(int map, const struct stat *status)
{
    int64_t modified = nanoseconds_of(status->st_mtim);
    if (!progress.is_in_pass && !has_fresh && modified == progress.finished_at &&
        (uint64_t)status->st_size == progress.new_from)
        return;
    progress.finished_at = modified;
    progress.new_from = 0;
    begin_pass(true);
    while (continue_pass(map, true))
        continue;
}

void jit_names_send(bool last_chance)
{
    if (!has_any)
        return;
    if (progress.sink_generation != sink_generation())
        progress = (struct progress){.sink_generation = sink_generation()};
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    if (progress.is_sent || (now < progress.due_at && !last_chance))
        return;
    progress.due_at = now + STEP_INTERVAL;
    static struct stat status; /* the handler has little stack */
    int map = open_map(&status);
    if (map < 0)
        return;
    if (!destination_is_file())
        progress.is_sent =
            sink_send((struct block_header){.type = BLOCK_PERF_MAP}, bytes_of("", 0), map);
    else if (last_chance)
        write_all(map, &status);
    else
        write_some(map, &status);
    KERNEL(close, map);
}
