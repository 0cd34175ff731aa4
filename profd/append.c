#include "profd/append.h"

#include "profd/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

void append_begin(int file)
{
    fcntl(file, F_SETFL, O_APPEND);
    fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

int append_block(int file, const struct block_header *header, struct bytes payload)
{
    struct iovec parts[] = {{(void *)header, sizeof *header}, {(void *)payload.data, payload.size}};
    ssize_t written = writev(file, parts, 2);
    if (written == (ssize_t)(sizeof *header + payload.size))
        return 0;
    if (written < 0)
        return errno;

    /* A short write has no errno, but the write after it does. */
    off_t start = lseek(file, 0, SEEK_CUR) - written;
    int error = write(file, "", 1) < 0 ? errno : ENOSPC;
    if (ftruncate(file, start))
        log_sparingly("cannot take back a torn block: %s", strerror(errno));
    return error;
}
