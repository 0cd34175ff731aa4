#include "decoder/export/push/libcurl.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

struct libcurl libcurl;

static void *found(void *address)
{
    if (!address)
        errx(EXIT_FAILURE, "this command needs libcurl: %s", dlerror());
    return address;
}

void libcurl_load(void)
{
    static void *library;
    library = found(dlopen("libcurl.so.4", RTLD_LAZY));
#define LOAD(name) libcurl.name = found(dlsym(library, "curl_" #name));
    LIBCURL_FUNCTIONS(LOAD)
}
