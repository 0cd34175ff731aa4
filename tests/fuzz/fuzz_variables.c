/* Reads libprof's variables from lines of NAME=VALUE. */
#include "libprof/options.h"
#include "libprof/signal/os/say.h"
#include "tests/fuzz/target.h"

#include <signal.h>
#include <stdlib.h>

static char *lines, *lines_end;

void say_line(const char *const *words)
{
    assert(!strncmp(words[0], "PROF_", strlen("PROF_")));
}

static char *variable(const char *name)
{
    for (char *line = lines; line < lines_end; line += strlen(line) + 1) {
        if (!strncmp(line, name, strlen(name)) && line[strlen(name)] == '=')
            return line + strlen(name) + 1;
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lines = calloc(size + 1, 1);
    lines_end = lines + size;
    for (size_t i = 0; i < size; i++)
        lines[i] = data[i] == '\n' ? '\0' : (char)data[i];
    static struct settings resolved;
    if (options_resolve(&resolved, NULL, variable) == 0) {
        assert(resolved.frequency >= 1 && resolved.frequency <= 10000);
        assert(resolved.signal >= 0 && resolved.signal < NSIG && resolved.signal != SIGKILL);
        assert(!resolved.output[0] != !resolved.socket[0]);
        assert(strlen(resolved.socket) < sizeof resolved.socket);
        assert(strlen(resolved.service) < sizeof resolved.service);
    }
    free(lines);
    return 0;
}
