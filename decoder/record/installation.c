#include "decoder/record/installation.h"

#include "format/block.h"
#include "format/writer.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libprof.so"

static void join(char path[static PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        errx(EXIT_FAILURE, "the path of %s in %s is too long", name, folder);
}

static bool holds_library(const char *base, const char *relative, char found[static PATH_MAX])
{
    char folder[PATH_MAX], library[PATH_MAX];
    join(folder, base, relative);
    join(library, folder, LIBRARY);
    return access(library, R_OK) == 0 && realpath(folder, found);
}

/* The way from the configured bindir to the configured libdir, which survives a move of both. */
static void configured_route(char route[static PATH_MAX])
{
    const char *from = BINDIR "/", *to = LIBDIR "/";
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
        if (from[i] == '/')
            shared = i + 1;
    }
    struct writer writer = writer_over(route, PATH_MAX);
    for (const char *at = from + shared; *at; at++) {
        if (*at == '/' && at[-1] != '/')
            writer_put(&writer, "../", 3);
    }
    writer_put(&writer, to + shared, strlen(to + shared) + 1);
}

/*
 * The loader splits its variables at spaces, colons and semicolons, expands $, and has no way to
 * quote. Such a folder is reached through a link. The link stays, since a descendant may outlive
 * us, and another user who then took its name could put code into that descendant.
 */
static void rename_for_loader(char libraries[static PATH_MAX])
{
    if (!strpbrk(libraries, " :;$"))
        return;
    char folder[32], name[32], link[PATH_MAX];
    snprintf(folder, sizeof folder, "/tmp/prof-links-%u", geteuid());
    snprintf(name, sizeof name, "%016" PRIx64, block_checksum(bytes_of_text(libraries, PATH_MAX)));
    join(link, folder, name);

    struct stat status;
    if (mkdir(folder, 0700) == 0)
        chmod(folder, 0711);
    if (lstat(folder, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH) || (symlink(libraries, link) && errno != EEXIST))
        errx(EXIT_FAILURE, "LD_PRELOAD cannot name '%s', and %s is no safe place for a link to it",
             libraries, folder);
    memcpy(libraries, link, PATH_MAX);
}

void installation_find(struct installation *installation)
{
    char self[PATH_MAX], route[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        err(EXIT_FAILURE, "cannot tell where prof is installed: /proc/self/exe");
    const char *programs = dirname(self);

    join(installation->profd, programs, "profd");
    if (access(installation->profd, X_OK))
        err(EXIT_FAILURE, "cannot run %s", installation->profd);

    configured_route(route);
    if (!holds_library(programs, route, installation->libraries) &&
        !holds_library(programs, "../lib", installation->libraries) &&
        !holds_library("", LIBDIR, installation->libraries))
        errx(EXIT_FAILURE, "cannot find " LIBRARY " in %s/%s", programs, route);
    rename_for_loader(installation->libraries);
}

void installation_preload(const struct installation *installation)
{
    char library[PATH_MAX], *list;
    join(library, installation->libraries, LIBRARY);
    /* Ours goes last, since a sanitizer or an allocator may insist on being first. */
    const char *others = getenv("LD_PRELOAD") ?: "";
    if (asprintf(&list, "%s%s%s", others, *others ? ":" : "", library) < 0 ||
        setenv("LD_PRELOAD", list, true))
        err(EXIT_FAILURE, "cannot set LD_PRELOAD");
    free(list);
}

void installation_preload_wrappers(const struct installation *installation, const char *name)
{
    char library[PATH_MAX], *list;
    join(library, installation->libraries, name);
    if (access(library, R_OK))
        err(EXIT_FAILURE, "cannot read %s", library);
    if (asprintf(&list, "%s:%s", library, getenv("LD_PRELOAD")) < 0 ||
        setenv("LD_PRELOAD", list, true))
        err(EXIT_FAILURE, "cannot set LD_PRELOAD");
    free(list);
}
