/* prof record: samples a command or running processes, with a private profd to take the samples. */
#include "decoder/commands.h"
#include "decoder/record/recording.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A closed standard stream stays closed for the command, and no file of ours takes its number. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

int command_record(int argc, char **argv)
{
    struct recording recording = {.options = record_options_parse(argc, argv)};
    reserve_standard_streams();
    installation_find(&recording.installation);
    int status = recording.options.command ? record_command(&recording, argv)
                                           : record_running_processes(&recording);
    free(recording.options.pids.items);
    return status;
}
