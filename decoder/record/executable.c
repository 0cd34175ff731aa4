#include "decoder/record/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SCRIPT_NESTING_MAX 4 /* the kernel's */

#define NO_PRELOAD ", so the loader ignores LD_PRELOAD; "
#define IS_STATIC  "is statically linked, so libprof cannot be loaded into it; use --sampler outside"
#define IS_FOREIGN                                                                                 \
    "is not a 64-bit program for glibc, so libprof cannot be loaded into it; use --sampler "       \
    "outside"
#define IS_SET_ID  "is set-uid or set-gid" NO_PRELOAD "profile a copy without that bit"
#define HAS_POWERS "has file capabilities" NO_PRELOAD "profile a copy without them"

static const char for_musl[] =
    "is built for musl, so libprof cannot be loaded into it; use --sampler outside";

static bool is_program(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool find(const char *name, char path[static PATH_MAX], struct stat *status)
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, status);
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        int size = (int)strcspn(folder, ":");
        if (snprintf(path, PATH_MAX, "%.*s%s%s", size, folder, size ? "/" : "", name) < PATH_MAX &&
            is_program(path, status))
            return true;
        folder += size;
        if (!*folder)
            return false;
    }
}

bool executable_exists(const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return find(name, path, &status);
}

static const char *privilege_obstacle(const char *path, const struct stat *status)
{
    if ((status->st_mode & S_ISUID && status->st_uid != getuid()) ||
        (status->st_mode & S_ISGID && status->st_gid != getgid()))
        return IS_SET_ID;
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ? HAS_POWERS : NULL;
}

static const char *elf_obstacle(int file, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return IS_FOREIGN;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        char loader[PATH_MAX] = "";
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment)
            return NULL;
        if (segment.p_type == PT_INTERP)
            return pread(file, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0 &&
                           strstr(loader, "ld-musl")
                       ? for_musl
                       : NULL;
    }
    return IS_STATIC;
}

static const char *obstacle(const char *name, unsigned nesting)
{
    char path[PATH_MAX];
    struct stat status;
    if (nesting > SCRIPT_NESTING_MAX || !find(name, path, &status))
        return NULL;
    union {
        Elf64_Ehdr elf;
        char text[256];
    } start = {.text = ""};
    const char *found = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        if (read(file, &start, sizeof start - 1) > 0 && !memcmp(&start, ELFMAG, SELFMAG))
            found = elf_obstacle(file, &start.elf);
        close(file);
    }
    if (strncmp(start.text, "#!", 2) != 0)
        return found ?: privilege_obstacle(path, &status);
    char *rest;
    const char *interpreter = strtok_r(start.text + 2, " \t\n", &rest);
    if (interpreter && obstacle(interpreter, nesting + 1))
        return "is run by an interpreter that is static or set-uid, so libprof cannot be loaded";
    return NULL;
}

const char *executable_obstacle(const char *name)
{
    return obstacle(name, 0);
}

bool executable_needs_musl(const char *name)
{
    return obstacle(name, 0) == for_musl;
}
