#include "config.h"

#include "common/array.h"
#include "decoder/export/push/libcurl.h"
#include "decoder/export/push/server.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PUSH_PATH       "/push.v1.PusherService/Push"
#define TIMEOUT_SECONDS 10L
#define BODY_SIZE_MAX   (16 << 20) /* an answer can have a clause for each profile of a request */

struct server {
    CURL *curl;
    struct curl_slist *headers;
    char error[CURL_ERROR_SIZE];
    ARRAY(char) body;
};

static size_t keep_body(char *data, size_t size, size_t count, void *context)
{
    struct server *server = context;
    for (size_t i = 0; i < size * count && server->body.count < BODY_SIZE_MAX; i++)
        ARRAY_PUSH(&server->body, data[i] == '\n' || data[i] == '\r' ? ' ' : data[i]);
    return size * count;
}

static void add_header(struct server *server, const char *name, const char *value)
{
    char *line;
    if (asprintf(&line, "%s: %s", name, value) < 0)
        errx(EXIT_FAILURE, "out of memory");
    server->headers = allocated(libcurl.slist_append(server->headers, line));
    free(line);
}

/* The URL is the server's, with or without the path of the call. */
static void set_url(struct server *server, const char *url)
{
    size_t size = strlen(url), path_size = strlen(PUSH_PATH);
    while (size && url[size - 1] == '/')
        size--;
    if (size > path_size && !strncmp(url + size - path_size, PUSH_PATH, path_size))
        size -= path_size;
    char *whole;
    if (asprintf(&whole, "%.*s" PUSH_PATH, (int)size, url) < 0)
        errx(EXIT_FAILURE, "out of memory");
    libcurl.easy_setopt(server->curl, CURLOPT_URL, whole);
    free(whole);
}

static void set_credentials(struct server *server, const char *credentials)
{
    if (strchr(credentials, ':')) {
        libcurl.easy_setopt(server->curl, CURLOPT_USERPWD, credentials);
    } else {
        libcurl.easy_setopt(server->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        libcurl.easy_setopt(server->curl, CURLOPT_XOAUTH2_BEARER, credentials);
    }
}

struct server *server_new(const struct server_options *options)
{
    libcurl_load();
    srandom(time(NULL) ^ getpid());
    struct server *server = allocated(calloc(1, sizeof *server));
    server->curl = allocated(libcurl.easy_init());
    set_url(server, options->url);
    if (options->credentials)
        set_credentials(server, options->credentials);
    if (options->tenant)
        add_header(server, "X-Scope-OrgID", options->tenant);
    add_header(server, "Content-Type", "application/proto");
    add_header(server, "Connect-Protocol-Version", "1");

    CURL *curl = server->curl;
    libcurl.easy_setopt(curl, CURLOPT_HTTPHEADER, server->headers);
    libcurl.easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    libcurl.easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    libcurl.easy_setopt(curl, CURLOPT_ERRORBUFFER, server->error);
    libcurl.easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    libcurl.easy_setopt(curl, CURLOPT_WRITEDATA, server);
    return server;
}

static bool is_transient(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static const char *advice_on(long status)
{
    if (status == 401 || status == 403)
        return " (check --credentials and --tenant)";
    if (status / 100 == 3 || status == 404 || status == 405)
        return " (check --url; redirects are not followed)";
    return "";
}

static enum verdict verdict_of(long status)
{
    if (status == 200)
        return VERDICT_ACCEPTED;
    if (status == 400 || status == 413 || status == 422)
        return VERDICT_REJECTED;
    bool transient = status == 408 || status == 409 || status == 429 || status == 500 ||
                     (status >= 502 && status <= 504);
    return transient ? VERDICT_TRANSIENT : VERDICT_FAILED;
}

static struct answer read_answer(struct server *server)
{
    long status = 0;
    curl_off_t retry_after = 0;
    libcurl.easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
    libcurl.easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &retry_after);
    bool whole = server->body.count < BODY_SIZE_MAX;
    ARRAY_PUSH(&server->body, '\0');
    const char *body = server->body.items;

    struct answer answer = {verdict_of(status), (double)retry_after, .body = whole ? body : ""};
    snprintf(answer.cause, sizeof answer.cause, "the server answered %ld%s%s%.400s", status,
             advice_on(status), *body ? ": " : "", body);
    return answer;
}

struct answer server_post(struct server *server, struct bytes request)
{
    libcurl.easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request.size);
    libcurl.easy_setopt(server->curl, CURLOPT_POSTFIELDS, request.data);
    server->body.count = 0;
    CURLcode code = libcurl.easy_perform(server->curl);
    if (code == CURLE_OK)
        return read_answer(server);

    struct answer answer = {is_transient(code) ? VERDICT_TRANSIENT : VERDICT_FAILED, .body = ""};
    snprintf(answer.cause, sizeof answer.cause, "%s",
             *server->error ? server->error : libcurl.easy_strerror(code));
    return answer;
}

void server_free(struct server *server)
{
    libcurl.easy_cleanup(server->curl);
    libcurl.slist_free_all(server->headers);
    free(server->body.items);
    free(server);
}
