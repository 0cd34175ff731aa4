#include "decoder/service/top_feed.h"

#include "decoder/load/loader.h"
#include "decoder/model/figures.h"
#include "decoder/query/times.h"
#include "decoder/service/query.h"

#include <err.h>
#include <sys/stat.h>

#define BINARIES_KEPT_OPEN 64

static bool is_still_empty(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode) && !status.st_size;
}

/* The window is read afresh each time, so that it agrees with `prof report --since`. */
static struct profile *load_window(struct top_feed *feed, const char *store)
{
    struct query *query = &feed->query;
    uint64_t now = time_now();
    query->since = now > feed->window ? now - feed->window : 1;
    feed->binaries.search =
        (struct symbol_search){query->symbol_folders.items, query->symbol_folders.count, false};
    feed->binaries.keep = BINARIES_KEPT_OPEN;

    struct loader *loader = loader_new(query, NULL);
    bool readable = is_still_empty(store) || source_read(loader_source(loader), store);
    struct profile *profile = loader_finish(loader, &feed->binaries);
    if (readable)
        return profile;
    profile_free(profile);
    return NULL;
}

bool top_feed_update(struct top_feed *feed)
{
    json_t *status = query_status(feed->socket_path);
    const char *store =
        json_string_value(json_object_get(json_object_get(status, "store"), "path"));
    if (status && !store)
        warnx("profd did not say where its store is");
    struct profile *profile = store ? load_window(feed, store) : NULL;
    if (profile) {
        size_t clients = json_array_size(json_object_get(status, "clients"));
        profile_free(feed->profile);
        feed->profile = profile;
        feed->daemon = string_pool_format(&profile->strings, "%s  profd: %s, store %s",
                                          time_format(time_now()).text,
                                          figure_counted(clients, "client").text, store);
    }
    json_decref(status);
    return profile;
}

void top_feed_free(struct top_feed *feed)
{
    profile_free(feed->profile);
    binaries_close(&feed->binaries);
    query_free(&feed->query);
}
