/* libcurl, loaded when it is needed: linking it would add thirty libraries to every command. */
#ifndef DECODER_EXPORT_PUSH_LIBCURL_H
#define DECODER_EXPORT_PUSH_LIBCURL_H

#include <curl/curl.h>

#define LIBCURL_FUNCTIONS(X)                                                                       \
    X(easy_cleanup)                                                                                \
    X(easy_getinfo)                                                                                \
    X(easy_init)                                                                                   \
    X(easy_perform)                                                                                \
    X(easy_setopt)                                                                                 \
    X(easy_strerror)                                                                               \
    X(slist_append)                                                                                \
    X(slist_free_all)

/* libcurl.easy_init is curl_easy_init, and so on. */
extern struct libcurl {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
} libcurl;

/* Exits if it is not installed. */
void libcurl_load(void);

#endif
