/* profd: collects samples from many processes into a store or a file. */
#include "profd/append.h"
#include "profd/options.h"
#include "profd/probes.h"
#include "profd/server.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static int append_to_file(void *file, const struct block_header *header, struct bytes payload,
                          uint64_t since)
{
    (void)since;
    return append_block(*(int *)file, header, payload);
}

static struct destination open_file(const char *path)
{
    static int file;
    file = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);
    if (file < 0)
        err(EXIT_FAILURE, "cannot write %s", path);
    append_begin(file);
    return (struct destination){append_to_file, &file, realpath(path, NULL) ?: path, false};
}

int main(int argc, char **argv)
{
    static struct store store;
    static struct server server;
    struct options options = options_parse(argc, argv);
    server_block_signals();
    server.verbose = options.verbose;
    server.binaries_socket = options.binaries_socket;
    server.recorder_pid = options.store ? 0 : getppid();
    server.store = options.store ? &store : NULL;
    server.collector =
        collector_new(options.store ? store_open(&store, &options) : open_file(options.output));
    listener_open(&server.listener, options.socket, options.group);

    const char *socket = server.listener.address.sun_path;
    const char *path = server.collector.destination.path;
    bool announces = options.store || options.verbose;
    PROBE(START, socket, path);
    if (announces)
        warnx("listening on %s, and writing to %s", socket, path);

    bool drained = server_run(&server);
    collector_write_gaps(&server.collector, true);
    if (options.store)
        store_close(&store);

    const struct collector_totals *totals = &server.collector.totals;
    PROBE(STOP, totals->counts.samples);
    if (announces)
        warnx("stopped after storing %" PRIu64 " samples; %" PRIu64 " were lost",
              totals->counts.samples, totals->counts.dropped + totals->counts.unwritten);
    collector_free(&server.collector);
    /* Failed writes are routine for a store. With --output, they make the run a failure. */
    return drained && (options.store || !totals->unwritten_blocks) ? EXIT_SUCCESS : EXIT_FAILURE;
}
