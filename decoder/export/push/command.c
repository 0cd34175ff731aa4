/* prof push: sends a profile to Grafana Pyroscope, once or as it grows. */
#include "decoder/commands.h"
#include "decoder/export/push/bookmark.h"
#include "decoder/export/push/credentials.h"
#include "decoder/export/push/options.h"
#include "decoder/export/push/sender.h"
#include "decoder/load/load.h"
#include "decoder/text/progress.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* --follow blocks these, so that it stops between batches and sends nothing twice. */
static sigset_t stop_signals;
static bool stop_asked;

static bool wait_unless_stopped(double seconds)
{
    struct timespec time = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    stop_asked = stop_asked || sigtimedwait(&stop_signals, NULL, &time) > 0;
    return !stop_asked;
}

/* A store holds days, and only its last hour is of use to the server: leave the rest unread. */
static void skip_old_segments(struct push_options *options)
{
    struct stat status;
    if (options->backfill || options->query.since || options->input_count != 1 ||
        stat(options->inputs[0], &status) || !S_ISDIR(status.st_mode))
        return;
    warnx("looking at the last hour of '%s'; --backfill sends older samples", options->inputs[0]);
    options->query.since = sender_now() - SENDER_AGE_MAX + SENDER_BUCKET_WIDTH;
}

static void report_too_old(uint64_t samples)
{
    if (samples)
        warnx("left out %" PRIu64 " samples that are an hour old or more; a server that is set up "
              "for those can have them with --backfill",
              samples);
}

static bool push_once(struct push_options *options, struct sender *sender)
{
    struct profile *profile = query_load(&options->query, options->input_count, options->inputs);
    if (!profile)
        return false;
    bool delivered = sender_send(sender, profile);
    report_too_old(sender->too_old);
    warnx("sent %" PRIu64 " of %" PRIu64 " samples", sender->accepted, profile->total.samples);
    profile_free(profile);
    return delivered && !sender->rejected && (sender->accepted || !sender->too_old);
}

/* Followers that differ in input, server, tenant or metric each keep a position of their own. */
static void open_bookmark(struct bookmark *bookmark, const struct push_options *options)
{
    char input[PATH_MAX];
    if (!realpath(options->inputs[0], input))
        err(EXIT_FAILURE, "cannot read '%s'", options->inputs[0]);
    const char *parts[] = {input, options->server.url, options->server.tenant ?: "",
                           metric_info(options->query.metric)->name};
    protobuf identity = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        protobuf_bytes(&identity, 1, bytes_of_text(parts[i], PATH_MAX));
    bookmark_open(bookmark, options->state_file, protobuf_contents(&identity));
    free(identity.items);
}

static bool send_piece(struct sender *sender, const struct profile *piece)
{
    const struct losses *losses = &piece->losses;
    uint64_t unread = losses_damaged_blocks(losses) + losses->newer_blocks;
    if (unread || losses->unreadable_files)
        warnx("passed over %" PRIu64 " blocks and %" PRIu64 " files that cannot be read; "
              "'prof check' tells why",
              unread, losses->unreadable_files);
    sender->rejected = sender->too_old = 0;
    bool delivered = sender_send(sender, piece);
    report_too_old(sender->too_old);
    if (sender->rejected)
        warnx("gave up on %" PRIu64 " samples that the server rejected", sender->rejected);
    return delivered;
}

/* The position is saved only once the server has taken everything before it. */
static bool follow(struct follower *follower, struct bookmark *bookmark, struct sender *sender,
                   uint32_t interval)
{
    for (double pause = 0; wait_unless_stopped(pause);) {
        struct profile *piece = follower_next(follower);
        pause = piece ? 0 : interval;
        if (!piece)
            continue;
        bool delivered = send_piece(sender, piece);
        profile_free(piece);
        if (!delivered)
            return stop_asked;
        struct follower_position position = follower_position(follower);
        if (!bookmark_save(bookmark, &position))
            return false;
    }
    return true;
}

static bool push_following(const struct push_options *options, struct sender *sender)
{
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGINT);
    sigprocmask(SIG_BLOCK, &stop_signals, NULL);
    progress_disable();

    struct bookmark bookmark;
    open_bookmark(&bookmark, options);
    struct follower *follower =
        follower_new(&options->query, options->inputs[0], &bookmark.position);
    if (!follower)
        return false;
    warnx("following '%s'; the position is kept in '%s'", options->inputs[0], bookmark.path);
    bool stopped_well = follow(follower, &bookmark, sender, options->interval);
    warnx("sent %" PRIu64 " samples", sender->accepted);
    follower_free(follower);
    return stopped_well;
}

int command_push(int argc, char **argv)
{
    struct push_options options = push_options_parse(argc, argv);
    char *credentials = credentials_load(options.credentials_file);
    sigemptyset(&stop_signals);
    options.server.credentials = credentials;
    options.server.wait = wait_unless_stopped;
    options.query.bucket_width = SENDER_BUCKET_WIDTH;
    if (!query_resolve_times(&options.query, options.input_count, options.inputs))
        exit(EXIT_FAILURE);
    skip_old_segments(&options);

    struct sender sender = {
        .server = server_new(&options.server),
        .server_options = &options.server,
        .series = &options.series,
        .backfill = options.backfill,
    };
    bool pushed = options.follow ? push_following(&options, &sender) : push_once(&options, &sender);
    sender_close(&sender);
    free(credentials);
    push_options_free(&options);
    return pushed ? EXIT_SUCCESS : EXIT_FAILURE;
}
