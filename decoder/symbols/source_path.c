#include "decoder/symbols/source_path.h"

#include "decoder/text/formatted.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* libdw has already put the unit's directory before the files that lie directly in it. */
static char *joined(const char *directory, const char *file)
{
    size_t length = directory ? strlen(directory) : 0;
    if (file[0] == '/' || !length || (!strncmp(file, directory, length) && file[length] == '/'))
        return FORMATTED("%s", file);
    return FORMATTED("%s/%s", directory, file);
}

static char *without_dots(const char *path)
{
    char *tidy = allocated(malloc(strlen(path) + 2));
    size_t root = path[0] == '/' ? 1 : strncmp(path, "./", 2) ? 0 : 2;
    char *end = mempcpy(tidy, path, root);
    size_t removable = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool goes_up = length == 2 && !strncmp(path, "..", 2);
        if (goes_up && removable) {
            removable--;
            for (end--; end > tidy && end[-1] != '/';)
                end--;
        } else if (length != 1 || *path != '.') {
            removable += !goes_up;
            end = mempcpy(end, path, length);
            *end++ = '/';
        }
    }
    end[end > tidy + root ? -1 : 0] = '\0';
    return tidy;
}

char *source_path(const char *directory, const char *file)
{
    char *path = joined(directory, file), *tidy = without_dots(path);
    /* After a symbolic link, such as /bin, ".." does not lead where the text suggests. */
    char *real =
        strstr(path, "/../") && path[0] == '/' && access(tidy, F_OK) ? realpath(path, NULL) : NULL;
    free(path);
    if (real)
        free(tidy);
    return real ?: tidy;
}
