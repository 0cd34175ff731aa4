#include "libprof/paths.h"

#include "format/block.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/text.h"
#include "libprof/signal/output/destination.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* An output whose path opens with this is an ancestor's, and is appended to. */
#define SHARED_MARK "/./"

/* Static, since a caller may have a small stack. The control lock guards it. */
static char scratch[PATH_MAX + sizeof ".old"];

static int make_absolute(char *path, size_t size)
{
    if (*path == '/')
        return 0;
    long result = KERNEL(getcwd, scratch, sizeof scratch);
    if (result < 0)
        return result;
    struct writer writer = {(uint8_t *)scratch, result - 1, sizeof scratch, false};
    text_put(&writer, "/");
    text_put(&writer, path);
    if (!text_end(&writer) || writer.size > size)
        return -ENAMETOOLONG;
    memcpy(path, scratch, writer.size);
    return 0;
}

/*
 * Edits `environ` in place. setenv would allocate, and a shell reads the array that main was given,
 * which setenv may replace.
 */
static void rewrite_variable(const char *name_and_equals, const char *mark, const char *value)
{
    static char entry[PATH_MAX + sizeof "PROF_OUTPUT=" SHARED_MARK];
    for (char **at = environ; at && *at; at++) {
        if (strncmp(*at, name_and_equals, strlen(name_and_equals)) != 0)
            continue;
        struct writer writer = writer_over(entry, sizeof entry);
        text_put(&writer, name_and_equals);
        text_put(&writer, mark);
        text_put(&writer, value);
        text_end(&writer);
        *at = entry;
        return;
    }
}

/* A file that another process is still writing is joined instead: each writer has a shared lock. */
static void move_aside(const char *path)
{
    struct stat named = {0}, opened = {0};
    if (KERNEL(newfstatat, AT_FDCWD, path, &named, 0) || !S_ISREG(named.st_mode) || !named.st_size)
        return;
    long fd = KERNEL(openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    struct writer older = writer_over(scratch, sizeof scratch);
    text_put(&older, path);
    text_put(&older, ".old");
    if (text_end(&older) && KERNEL(flock, fd, LOCK_EX | LOCK_NB) != -EWOULDBLOCK &&
        !KERNEL(fstat, fd, &opened) && !KERNEL(newfstatat, AT_FDCWD, path, &named, 0) &&
        opened.st_ino == named.st_ino) {
        /* Unlink first: ext4 flushes a file to disk when a rename makes it replace another. */
        KERNEL(unlinkat, AT_FDCWD, scratch, 0);
        KERNEL(renameat, AT_FDCWD, path, AT_FDCWD, scratch);
    }
    KERNEL(close, fd);
}

static int settle_output(char *output, bool from_options)
{
    static uint64_t last_output; /* a hash: a restart adds to the file of the last start */
    if (!strncmp(output, SHARED_MARK, strlen(SHARED_MARK))) {
        const char *path = output + strlen(SHARED_MARK) - 1;
        memmove(output, path, strlen(path) + 1);
        return 0;
    }
    int result = make_absolute(output, PATH_MAX);
    if (result)
        return result;
    uint64_t hash = block_checksum(bytes_of_text(output, PATH_MAX));
    if (hash != last_output)
        move_aside(destination_path());
    last_output = hash;
    if (!from_options)
        rewrite_variable("PROF_OUTPUT=", SHARED_MARK, output + 1);
    return 0;
}

int paths_settle(struct settings *resolved, bool from_options)
{
    if (resolved->output[0])
        return settle_output(resolved->output, from_options);
    if (resolved->socket[0] == '/')
        return 0;
    int result = make_absolute(resolved->socket, sizeof resolved->socket);
    if (!result && !from_options)
        rewrite_variable("PROF_SOCKET=", "", resolved->socket);
    return result;
}
