#include "decoder/symbols/status.h"

#include "decoder/symbols/debuginfod.h"
#include "decoder/text/formatted.h"

#include <errno.h>
#include <fnmatch.h>

static enum binary_state state_of(enum name_quality quality, bool from_memory, int path_error)
{
    if (quality == NAMES_EXPORTED && from_memory)
        return BINARY_VANISHED;
    if (quality != NAMES_NONE)
        return quality == NAMES_EXPORTED ? BINARY_STRIPPED : BINARY_NAMED;
    if (!path_error)
        return BINARY_CHANGED;
    return path_error == ENOENT || path_error == ENOTDIR ? BINARY_MISSING : BINARY_UNREADABLE;
}

static char *problem_of(enum binary_state state, const char *path, int error)
{
    if (state == BINARY_STRIPPED)
        return FORMATTED("%s is stripped, and no debug file for it was found", path);
    if (state == BINARY_VANISHED)
        return FORMATTED(
            "%s was deleted or replaced while it ran, so only its exported names are known", path);
    if (!strcmp(path, VDSO_PATH))
        return FORMATTED("%s was another kernel's than the one running now", path);
    if (state == BINARY_CHANGED)
        return FORMATTED("%s has changed since it was recorded, so it is not used", path);
    if (state == BINARY_MISSING)
        return FORMATTED("%s is missing", path);
    return FORMATTED("%s cannot be read: %s", path,
                     error == ENOEXEC ? "it is not an intact ELF file" : strerror(error));
}

static bool is_packaged(const char *path)
{
    static const char *const places[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/games/",
                                         "/bin/",     "/sbin/",     "/lib"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!strncmp(path, places[i], strlen(places[i])))
            return true;
    }
    return false;
}

static const char *advice_for(enum binary_state state, const char *path)
{
    if (!strcmp(path, VDSO_PATH))
        return "Pass --symbols DIR with the vdso64.so of the recorded kernel's debug package.";
    if (state != BINARY_STRIPPED)
        return "Pass --symbols DIR with the build that ran or its debug file, or record again.";
    if (is_packaged(path) && !fnmatch("mono-@(sgen|boehm)", basename(path), FNM_EXTMATCH))
        return "Mono's own names are in its debug package: on Debian, install mono-runtime-dbg.";
    if (!is_packaged(path))
        return "Build it with -g and do not strip it, or pass --symbols DIR with its debug file.";
    if (download_is_enabled())
        return "DEBUGINFOD_URLS did not supply one: install its debug package (-dbgsym, -dbg or "
               "-debuginfo), or pass --symbols DIR.";
    return "Install its debug package (-dbgsym, -dbg or -debuginfo), set DEBUGINFOD_URLS to your "
           "distribution's server, or pass --symbols DIR.";
}

struct binary_status status_describe(const char *path, enum name_quality quality, bool from_memory,
                                     int path_error)
{
    struct binary_status status = {.state = state_of(quality, from_memory, path_error),
                                   .quality = quality,
                                   .path_error = path_error};
    if (status.state != BINARY_NAMED) {
        status.problem = problem_of(status.state, path, path_error);
        status.advice = advice_for(status.state, path);
    }
    return status;
}

void status_free(struct binary_status *status)
{
    free((char *)status->problem);
}
