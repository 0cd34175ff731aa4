#include "decoder/record/output.h"

#include "decoder/query/times.h"
#include "decoder/text/text.h"
#include "format/block.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static bool refuse(const struct output *output, const char *reason)
{
    warnx("cannot write the profile to '%s': %s", output->name, reason);
    return false;
}

static bool open_device(struct output *output, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return refuse(output, "it is a folder; name a file");
    if (!S_ISCHR(status->st_mode))
        return refuse(output, "it is not a regular file");
    output->descriptor = open(output->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (output->descriptor < 0)
        return refuse(output, strerror(errno));
    return !isatty(output->descriptor) || refuse(output, "it is a terminal");
}

/* Not yet as NAME.old, which would cost the user that file if the command cannot start. */
static bool put_older_aside(struct output *output)
{
    snprintf(output->older, sizeof output->older, "%s.old.%d", output->path, getpid());
    return access(output->path, W_OK) == 0 && rename(output->path, output->older) == 0;
}

static bool has_bytes(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size;
}

static bool is_profile(const char *path)
{
    uint32_t magic = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool has_magic = read(file, &magic, sizeof magic) > 0 && magic == BLOCK_MAGIC;
    if (file >= 0)
        close(file);
    return has_magic;
}

bool output_may_replace(const char *name)
{
    char path[PATH_MAX], old[PATH_MAX + sizeof ".old"];
    if (!realpath(name, path) || !has_bytes(path))
        return true;
    snprintf(old, sizeof old, "%s.old", path);
    const char *other = !is_profile(path) ? name : has_bytes(old) && !is_profile(old) ? old : NULL;
    if (other)
        warnx("will not replace '%s', which is not a profile; remove it, or choose another name "
              "with -o",
              other);
    return !other;
}

bool output_create(struct output *output, const char *name)
{
    *output = (struct output){.name = name, .descriptor = -1};
    if (!strcmp(name, "-"))
        return refuse(output, "standard output belongs to the command; name a file");
    /* Resolved, so that a link to the profile stays a link. */
    if (!realpath(name, output->path) && snprintf(output->path, PATH_MAX, "%s", name) >= PATH_MAX)
        return refuse(output, strerror(ENAMETOOLONG));

    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return open_device(output, &status);
    if (exists && status.st_size > 0 && !put_older_aside(output))
        return refuse(output, strerror(errno));

    output->regular = true;
    output->descriptor = open(output->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (output->descriptor >= 0)
        return true;
    refuse(output, strerror(errno));
    output_abandon(output);
    return false;
}

void output_commit(struct output *output)
{
    char old[sizeof output->older];
    snprintf(old, sizeof old, "%s.old", output->path);
    if (*output->older && rename(output->older, old))
        warn("the older profile stays as '%s': cannot replace '%s'", output->older, old);
}

void output_abandon(struct output *output)
{
    if (*output->older) {
        if (rename(output->older, output->path))
            warn("the older profile stays as '%s'", output->older);
    } else if (output->regular && output->descriptor >= 0) {
        unlink(output->path);
    }
}

bool output_survives(const struct output *output)
{
    struct stat status;
    return fstat(output->descriptor, &status) || status.st_nlink > 0 ||
           refuse(output, "it was deleted while the command ran; choose another place with -o");
}

void output_append(const struct output *output, uint64_t stream, struct bytes records)
{
    struct block_header header = {.type = BLOCK_LOOSE, .stream = stream};
    block_seal(&header, records);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)records.data, records.size}};
    off_t end = lseek(output->descriptor, 0, SEEK_END);
    errno = ENOSPC; /* the cause of a short write */
    if (writev(output->descriptor, parts, 2) == (ssize_t)(sizeof header + records.size))
        return;
    warn("cannot add to '%s'", output->name);
    if (ftruncate(output->descriptor, end))
        warn("'%s' ends in a torn block", output->name);
}

static void append_run(const struct output *output, const struct run_record *run)
{
    uint8_t payload[RECORD_HEADER_SIZE + 4 * VARINT_SIZE_MAX];
    struct writer records = writer_over(payload, sizeof payload);
    record_put_run(&records, run);
    output_append(output, 0, writer_bytes(&records));
}

void output_begin_run(struct output *output)
{
    output->start_time = time_now();
    if (output->regular)
        append_run(output, &(struct run_record){.start_time = output->start_time});
}

void output_end_run(const struct output *output, double cpu_nanoseconds, double accounted)
{
    append_run(output, &(struct run_record){output->start_time, time_now(),
                                            (uint64_t)cpu_nanoseconds, (uint64_t)accounted});
}

void output_note(const struct output *output, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_warn("%s", text);

    struct note_record note = {time_now(), bytes_of_text(text, sizeof text)};
    uint8_t payload[2 * sizeof text];
    struct writer records = writer_over(payload, sizeof payload);
    record_put_note(&records, &note);
    output_append(output, 0, writer_bytes(&records));
}
