#include "decoder/input/segments.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool segments_list(const char *store, segment_list *list)
{
    DIR *directory = opendir(store);
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct listed_segment found = {0};
        size_t size = strlen(entry->d_name);
        if (size < sizeof found.name && segment_parse(entry->d_name, &found.segment)) {
            memcpy(found.name, entry->d_name, size);
            ARRAY_PUSH(list, found);
        }
    }
    closedir(directory);
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, segment_compare);
    return true;
}

bool segments_is_store(const char *directory)
{
    char *binaries = path_join(directory, STORE_BINARIES);
    bool found = !access(binaries, F_OK);
    free(binaries);
    return found;
}

char *segments_store_of(const char *path)
{
    const char *name = basename(path);
    struct segment segment;
    if (!segment_parse(name, &segment))
        return NULL;
    return allocated(name == path ? strdup(".") : strndup(path, name - path));
}

char *path_join(const char *directory, const char *name)
{
    size_t size = strlen(directory);
    const char *slash = size && directory[size - 1] == '/' ? "" : "/";
    char *path;
    return allocated(asprintf(&path, "%s%s%s", directory, slash, name) < 0 ? NULL : path);
}
