#include "decoder/export/push/bookmark.h"

#include "format/block.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* One line, "prof-push OFFSET SEGMENT", padded to one sector so that it is replaced whole. */
#define LINE_SIZE 512
#define PREFIX    "prof-push "

static void choose_path(char path[static PATH_MAX], struct bytes identity)
{
    static const struct {
        const char *variable, *below;
    } folders[] = {
        {"STATE_DIRECTORY", ""}, {"XDG_STATE_HOME", "/prof"}, {"HOME", "/.local/state/prof"}};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *folder = getenv(folders[i].variable) ?: "";
        if (*folder == '/' && snprintf(path, PATH_MAX, "%s%s/push-%016" PRIx64, folder,
                                       folders[i].below, block_checksum(identity)) < PATH_MAX)
            return;
    }
    errx(EXIT_FAILURE, "HOME is not set, so give --state FILE to keep the position in");
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool parse(const char *line, struct follower_position *position)
{
    if (strncmp(line, PREFIX, strlen(PREFIX)) != 0)
        return false;
    char *end;
    position->offset = strtoull(line + strlen(PREFIX), &end, 10);
    if (*end++ != ' ')
        return false;
    snprintf(position->segment, sizeof position->segment, "%.*s", (int)strcspn(end, " \n"), end);
    return true;
}

void bookmark_open(struct bookmark *bookmark, const char *path, struct bytes identity)
{
    *bookmark = (struct bookmark){0};
    if (!path) {
        choose_path(bookmark->path, identity);
        make_parents(bookmark->path);
        path = bookmark->path;
    } else {
        snprintf(bookmark->path, PATH_MAX, "%s", path);
    }
    bookmark->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (bookmark->descriptor < 0)
        err(EXIT_FAILURE, "cannot keep the position in '%s' (see --state)", path);
    if (flock(bookmark->descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        errx(EXIT_FAILURE, "another prof push is following with the position in '%s'", path);

    char line[LINE_SIZE + 1] = "";
    ssize_t size = pread(bookmark->descriptor, line, LINE_SIZE, 0);
    if (size < 0)
        err(EXIT_FAILURE, "cannot read '%s'", path);
    if (size > 0 && !parse(line, &bookmark->position))
        errx(EXIT_FAILURE, "'%s' is not a position that prof push saved", path);
}

bool bookmark_save(struct bookmark *bookmark, const struct follower_position *position)
{
    char line[LINE_SIZE];
    int size =
        snprintf(line, sizeof line, PREFIX "%" PRIu64 " %s", position->offset, position->segment);
    memset(line + size, ' ', LINE_SIZE - size);
    line[LINE_SIZE - 1] = '\n';
    bookmark->position = *position;
    if (pwrite(bookmark->descriptor, line, LINE_SIZE, 0) == LINE_SIZE &&
        fdatasync(bookmark->descriptor) == 0)
        return true;
    warn("cannot save the position in '%s'", bookmark->path);
    return false;
}
