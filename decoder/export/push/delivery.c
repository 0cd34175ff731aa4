#include "decoder/export/push/delivery.h"

#include "decoder/text/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REQUEST_SERIES      1 /* the field of PushRequest */
#define FIRST_PAUSE_SECONDS 0.5
#define LAST_PAUSE_SECONDS  300.0

/*
 * Pyroscope takes or refuses each profile of a request by itself. Its answer has the status of one
 * failure, and a clause for each that begins with these words and the profile's index.
 */
#define FAILURE_CLAUSE "push series with index "
/* This cause has the status 429, like the rate limit, but waiting does not end it. */
#define SERIES_LIMIT "active series limit exceeded"

typedef ARRAY(struct upload *) upload_list;

struct delivery {
    struct server *server;
    const struct server_options *options;
    bool quoted_rejection;
    bool met_series_limit;
};

static struct answer post(struct server *server, const upload_list *uploads)
{
    protobuf request = {0};
    for (size_t i = 0; i < uploads->count; i++)
        protobuf_bytes(&request, REQUEST_SERIES, protobuf_contents(&uploads->items[i]->series));
    struct answer answer = server_post(server, protobuf_contents(&request));
    free(request.items);
    return answer;
}

/* Settles the uploads that an answer's clauses decide. False if it has no clauses. */
static bool read_clauses(struct delivery *delivery, const char *body, upload_list *uploads)
{
    const char *clause = strstr(body, FAILURE_CLAUSE);
    if (!clause)
        return false;
    for (size_t i = 0; i < uploads->count; i++)
        uploads->items[i]->state = UPLOAD_ACCEPTED;
    for (const char *next; clause; clause = next) {
        clause += strlen(FAILURE_CLAUSE);
        next = strstr(clause, FAILURE_CLAUSE);
        size_t size = next ? (size_t)(next - clause) : strlen(clause);
        bool over_limit = memmem(clause, size, SERIES_LIMIT, strlen(SERIES_LIMIT));
        delivery->met_series_limit |= over_limit;
        unsigned long index = strtoul(clause, NULL, 10);
        if (index < uploads->count)
            uploads->items[index]->state = over_limit ? UPLOAD_REJECTED : UPLOAD_PENDING;
    }
    return true;
}

static void keep_pending(upload_list *uploads)
{
    size_t kept = 0;
    for (size_t i = 0; i < uploads->count; i++) {
        if (uploads->items[i]->state == UPLOAD_PENDING)
            uploads->items[kept++] = uploads->items[i];
    }
    uploads->count = kept;
}

/* Leaves in `uploads` those that the answer does not settle, and tells what it means for them. */
static enum verdict settle(struct delivery *delivery, const struct answer *answer,
                           upload_list *uploads)
{
    enum verdict verdict = answer->verdict;
    if (verdict == VERDICT_ACCEPTED) {
        for (size_t i = 0; i < uploads->count; i++)
            uploads->items[i]->state = UPLOAD_ACCEPTED;
    } else if (!read_clauses(delivery, answer->body, uploads) &&
               strstr(answer->body, SERIES_LIMIT)) {
        delivery->met_series_limit = true;
        verdict = VERDICT_REJECTED;
    }
    keep_pending(uploads);

    if (verdict == VERDICT_REJECTED && uploads->count == 1) {
        if (!delivery->quoted_rejection)
            text_warn("%s", answer->cause);
        delivery->quoted_rejection = true;
        uploads->items[--uploads->count]->state = UPLOAD_REJECTED;
    }
    return verdict;
}

/* Sends the uploads until no more is to be gained by waiting, and gives the last verdict. */
static enum verdict send_with_retries(struct delivery *delivery, upload_list *uploads)
{
    double backoff = FIRST_PAUSE_SECONDS;
    for (uint32_t retried = 0;; retried++) {
        struct answer answer = post(delivery->server, uploads);
        enum verdict verdict = settle(delivery, &answer, uploads);
        if (!uploads->count)
            return VERDICT_ACCEPTED;
        if (verdict == VERDICT_REJECTED)
            return verdict;
        if (verdict == VERDICT_FAILED || retried == delivery->options->retries) {
            text_warn("%s", answer.cause);
            return VERDICT_FAILED;
        }
        /* Spread out, so that a fleet does not come back to a restarted server all at once. */
        double spread = 1 + (double)(random() % 250) / 1000;
        double pause = fmin(fmax(backoff * spread, answer.retry_after), LAST_PAUSE_SECONDS);
        text_warn("%s; trying again in %.1f s", answer.cause, pause);
        if (!delivery->options->wait(pause))
            return VERDICT_FAILED;
        backoff = fmin(2 * backoff, LAST_PAUSE_SECONDS);
    }
}

bool deliver(struct server *server, const struct server_options *options, struct upload *uploads,
             size_t count)
{
    struct delivery delivery = {server, options, false, false};
    upload_list pending = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&pending, &uploads[i]);
    enum verdict verdict = send_with_retries(&delivery, &pending);

    /* A rejection of several profiles may be meant for only one, so each is tried alone. */
    for (size_t i = 0; i < pending.count && verdict != VERDICT_FAILED; i++)
        verdict = send_with_retries(&delivery, &(upload_list){&pending.items[i], 1, 1});
    free(pending.items);

    if (delivery.met_series_limit)
        text_warn("the server has too many active series to take a new one; make fewer with "
                  "--drop-label or --no-sample-counts, or raise its limit");
    return verdict != VERDICT_FAILED;
}
