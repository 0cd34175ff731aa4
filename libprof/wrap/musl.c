#include "libprof/wrap/musl.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/run/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LOADER       "/lib/ld-musl-" MACHINE_NAME ".so.1"
#define PRELOAD      "LD_PRELOAD="
#define PATH_SIZE    1024 /* exec may be called on a small stack */
#define HEADERS_SIZE 1024 /* linkers put the loader's name right after the program headers */

static bool is_program(const char *path)
{
    struct stat status;
    return !KERNEL(newfstatat, (long)AT_FDCWD, path, &status, 0L) && S_ISREG(status.st_mode) &&
           status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

static bool names_loader(const char *path)
{
    char start[HEADERS_SIZE];
    long file = KERNEL(openat, (long)AT_FDCWD, path, (long)(O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file < 0)
        return false;
    long size = KERNEL(read, file, start, sizeof start);
    KERNEL(close, file);
    return size > 0 && memmem(start, size, LOADER, sizeof LOADER);
}

bool musl_would_load(const char *program, bool searches)
{
    /* Most machines have no musl, and pay for this one call. */
    if (is_dormant() || !is_program(LOADER))
        return false;
    /* The kernel judges the pointer first, so that a bad one still gives EFAULT. */
    struct stat status;
    if (KERNEL(newfstatat, (long)AT_FDCWD, program, &status, 0L) == -EFAULT)
        return false;
    if (!searches || strchr(program, '/'))
        return is_program(program) && names_loader(program);
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        char path[PATH_SIZE];
        size_t size = strcspn(folder, ":");
        if (size + strlen(program) + 2 <= sizeof path) {
            char *end = mempcpy(path, folder, size);
            if (size)
                *end++ = '/';
            memcpy(end, program, strlen(program) + 1);
            if (is_program(path))
                return names_loader(path);
        }
        folder += size;
        if (!*folder)
            return false;
    }
}

static bool is_preload(const char *entry)
{
    return !strncmp(entry, PRELOAD, strlen(PRELOAD));
}

size_t musl_environment_size(char *const *environment)
{
    size_t size = 1;
    for (; environment && *environment; environment++)
        size += 1 + (is_preload(*environment) ? strlen(*environment) / sizeof(char *) + 1 : 0);
    return size;
}

/* Gives the end of the copy. */
static char *copy_without_libprof(char *copy, const char *entry)
{
    copy = mempcpy(copy, PRELOAD, strlen(PRELOAD));
    for (const char *name = entry + strlen(PRELOAD); *name;) {
        size_t size = strcspn(name, ": ");
        size += name[size] != '\0';
        if (!memmem(name, size, "libprof.so", strlen("libprof.so")))
            copy = mempcpy(copy, name, size);
        name += size;
    }
    *copy = '\0';
    return copy + 1;
}

char *const *musl_environment(char *const *environment, char **copy)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    char *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = is_preload(environment[i]) ? text : environment[i];
        if (copy[i] == text)
            text = copy_without_libprof(text, environment[i]);
    }
    copy[count] = NULL;
    return copy;
}
