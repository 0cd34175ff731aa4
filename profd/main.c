/* profd: collects samples from many processes into a store or a file. */
#include "profd/append.h"
#include "profd/options.h"
#include "profd/server.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

static int append_to_file(void *file, const struct block_header *header, struct bytes payload)
{
    return append_block(*(int *)file, header, payload);
}

static struct destination open_file(const char *path)
{
    static int file;
    file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);
    if (file < 0)
        err(EXIT_FAILURE, "cannot write %s", path);
    return (struct destination){append_to_file, &file, realpath(path, NULL) ?: path, false};
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    server_block_signals();
    struct server server = {.verbose = options.verbose};
    if (options.store)
        errx(EXIT_FAILURE, "--store is not available yet");
    server.collector = collector_new(open_file(options.output));
    listener_open(&server.listener, options.socket, options.group);
    bool drained = server_run(&server);
    collector_note_losses(&server.collector);
    collector_free(&server.collector);
    return drained && !server.collector.totals.unwritten_blocks ? EXIT_SUCCESS : EXIT_FAILURE;
}
