#include "config.h"

#include "common/array.h"
#include "decoder/export/push/libcurl.h"
#include "decoder/export/push/server.h"
#include "decoder/text/text.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PUSH_PATH           "/push.v1.PusherService/Push"
#define TIMEOUT_SECONDS     10L
#define FIRST_PAUSE_SECONDS 0.5
#define LAST_PAUSE_SECONDS  300.0

struct server {
    const struct server_options *options;
    CURL *curl;
    struct curl_slist *headers;
    char error[CURL_ERROR_SIZE];
    char reply[400]; /* its beginning, to quote */
    size_t reply_size;
};

struct attempt {
    enum delivery delivery;
    bool worth_repeating;
    double pause; /* that the server asked for */
    char cause[600];
};

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
    struct server *server = context;
    for (size_t i = 0; i < size * count && server->reply_size + 1 < sizeof server->reply; i++)
        server->reply[server->reply_size++] = data[i] == '\n' || data[i] == '\r' ? ' ' : data[i];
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
    server->options = options;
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
    libcurl.easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    libcurl.easy_setopt(curl, CURLOPT_WRITEDATA, server);
    return server;
}

static bool is_passing_fault(CURLcode code)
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

static void judge_reply(struct server *server, struct attempt *attempt)
{
    long status = 0;
    curl_off_t retry_after = 0;
    libcurl.easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
    libcurl.easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &retry_after);
    if (status == 200)
        attempt->delivery = DELIVERY_ACCEPTED;
    else if (status == 400 || status == 413 || status == 422)
        attempt->delivery = DELIVERY_REJECTED;
    attempt->worth_repeating = status == 408 || status == 409 || status == 429 || status == 500 ||
                               (status >= 502 && status <= 504);
    attempt->pause = (double)retry_after;
    snprintf(attempt->cause, sizeof attempt->cause, "the server answered %ld%s%s%.*s", status,
             advice_on(status), server->reply_size ? ": " : "", (int)server->reply_size,
             server->reply);
}

static struct attempt attempt_delivery(struct server *server)
{
    struct attempt attempt = {.delivery = DELIVERY_FAILED};
    server->reply_size = 0;
    CURLcode code = libcurl.easy_perform(server->curl);
    if (code == CURLE_OK) {
        judge_reply(server, &attempt);
    } else {
        attempt.worth_repeating = is_passing_fault(code);
        snprintf(attempt.cause, sizeof attempt.cause, "%s",
                 *server->error ? server->error : libcurl.easy_strerror(code));
    }
    return attempt;
}

enum delivery server_send(struct server *server, struct bytes request)
{
    libcurl.easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request.size);
    libcurl.easy_setopt(server->curl, CURLOPT_POSTFIELDS, request.data);
    double backoff = FIRST_PAUSE_SECONDS;
    for (uint32_t retried = 0;; retried++) {
        struct attempt attempt = attempt_delivery(server);
        if (attempt.delivery == DELIVERY_ACCEPTED)
            return DELIVERY_ACCEPTED;
        if (!attempt.worth_repeating || retried == server->options->retries) {
            text_warn("%s", attempt.cause);
            return attempt.delivery;
        }
        /* Spread out, so that a fleet does not come back to a restarted server all at once. */
        double spread = 1 + (double)(random() % 250) / 1000;
        double pause = fmin(fmax(backoff * spread, attempt.pause), LAST_PAUSE_SECONDS);
        text_warn("%s; trying again in %.1f s", attempt.cause, pause);
        if (!server->options->wait(pause))
            return DELIVERY_FAILED;
        backoff = fmin(2 * backoff, LAST_PAUSE_SECONDS);
    }
}

void server_free(struct server *server)
{
    libcurl.easy_cleanup(server->curl);
    libcurl.slist_free_all(server->headers);
    free(server);
}
