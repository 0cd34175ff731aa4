#include "decoder/symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY_NAME "libdebuginfod.so.1"

/* Loaded only when wanted: it brings some thirty libraries, which every run would wait for. */
static void *library;
#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)

static bool showing_progress;

bool download_is_enabled(void)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    return urls && urls[strspn(urls, " ")];
}

static int show_progress(debuginfod_client *client, long received, long total)
{
    (void)client;
    (void)total;
    fprintf(stderr, "\r\033[KDownloading from debuginfod: %.1f MB", received / 1e6);
    showing_progress = true;
    return 0;
}

/* One client serves the whole run, so that its connections are used again. */
static debuginfod_client *client_for(struct bytes build_id)
{
    static debuginfod_client *client;
    static bool tried;
    if (!build_id.size || !download_is_enabled())
        return NULL;
    if (tried)
        return client;
    tried = true;
    library = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library) {
        warnx("DEBUGINFOD_URLS is ignored: %s", dlerror());
        return NULL;
    }
    client = CALL(debuginfod_begin, );
    if (client && isatty(STDERR_FILENO))
        CALL(debuginfod_set_progressfn, client, show_progress);
    return client;
}

/* `result` is a descriptor or a negative errno. */
static char *finish(int result, char *path)
{
    static bool warned;
    if (showing_progress)
        fputs("\r\033[K", stderr);
    showing_progress = false;
    if (result >= 0) {
        close(result);
        return path;
    }
    if (result != -ENOENT && !warned) {
        warnx("cannot download from DEBUGINFOD_URLS: %s", strerror(-result));
        warned = true;
    }
    return NULL;
}

char *download_debug_file(struct bytes build_id)
{
    debuginfod_client *client = client_for(build_id);
    if (!client)
        return NULL;
    char *path = NULL;
    int result = CALL(debuginfod_find_debuginfo, client, build_id.data, build_id.size, &path);
    return finish(result, path);
}

char *download_executable(struct bytes build_id)
{
    debuginfod_client *client = client_for(build_id);
    if (!client)
        return NULL;
    char *path = NULL;
    int result = CALL(debuginfod_find_executable, client, build_id.data, build_id.size, &path);
    return finish(result, path);
}

char *download_source(struct bytes build_id, const char *source_path)
{
    debuginfod_client *client = source_path[0] == '/' ? client_for(build_id) : NULL;
    if (!client)
        return NULL;
    char *path = NULL;
    int result =
        CALL(debuginfod_find_source, client, build_id.data, build_id.size, source_path, &path);
    return finish(result, path);
}
