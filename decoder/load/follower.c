#include "decoder/load/follower.h"

#include "decoder/load/loader.h"
#include "decoder/text/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define BINARIES_KEPT_OPEN 32
/* A client resends within seconds of a restart of profd, so an idle ring sends no repeats. */
#define IDLE_ROUNDS_KEPT 300

struct follower {
    const struct query *query;
    const char *path;
    struct follower_position position;
    struct loader_memory memory;
    struct binaries binaries;
};

struct follower *follower_new(const struct query *query, const char *path,
                              const struct follower_position *position)
{
    if (access(path, R_OK)) {
        text_warn("cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct follower *follower = allocated(calloc(1, sizeof *follower));
    follower->query = query;
    follower->path = path;
    if (position)
        follower->position = *position;
    follower->binaries.search =
        (struct symbol_search){query->symbol_folders.items, query->symbol_folders.count, false};
    follower->binaries.keep = BINARIES_KEPT_OPEN;
    return follower;
}

struct profile *follower_next(struct follower *follower)
{
    struct loader *loader = loader_new(follower->query, &follower->memory);
    bool moved = source_read_more(loader_source(loader), follower->path, &follower->position);
    struct profile *profile = loader_finish(loader, &follower->binaries);
    if (!moved) {
        profile_free(profile);
        return NULL;
    }
    ordinals_forget_idle(&follower->memory.ordinals, IDLE_ROUNDS_KEPT);
    return profile;
}

struct follower_position follower_position(const struct follower *follower)
{
    return follower->position;
}

void follower_free(struct follower *follower)
{
    if (!follower)
        return;
    ordinals_free(&follower->memory.ordinals);
    heaps_free(&follower->memory.heaps);
    binaries_close(&follower->binaries);
    free(follower);
}
