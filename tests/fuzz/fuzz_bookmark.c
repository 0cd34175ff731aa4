/* Any file that prof push accepts as its position is saved in a way that reads back the same. */
#include "decoder/export/push/bookmark.h"
#include "tests/fuzz/target.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static jmp_buf refused;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name */
void __wrap_errx(int status, const char *format, ...);

void __wrap_errx(int status, const char *format, ...)
{
    assert(status && strstr(format, "not a position"));
    longjmp(refused, 1);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool is_accepted(struct bookmark *bookmark, const char *path)
{
    if (setjmp(refused))
        return false;
    bookmark_open(bookmark, path, bytes_of("", 0));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("position", 0);
    assert(write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    struct bookmark bookmark = {.descriptor = -1};
    if (is_accepted(&bookmark, path)) {
        struct follower_position read = bookmark.position;
        assert(bookmark_save(&bookmark, &read));
        close(bookmark.descriptor);
        assert(is_accepted(&bookmark, path));
        assert(bookmark.position.offset == read.offset);
        assert(!strcmp(bookmark.position.segment, read.segment));
    }
    close(bookmark.descriptor);
    close(file);
    return 0;
}
