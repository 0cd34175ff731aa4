#include "decoder/symbols/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return -1;
    /* The files of /proc, some of which block, claim to be regular and empty. */
    if (!S_ISREG(status.st_mode) || !status.st_size) {
        errno = ENOEXEC;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
