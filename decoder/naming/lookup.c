#include "decoder/naming/lookup.h"

#include "decoder/naming/recorded.h"
#include "decoder/symbols/status.h"
#include "decoder/text/progress.h"

#include <sys/param.h>

struct choice {
    const struct name_request *request;
    struct recorded_names recorded;
    size_t index;
    enum name_quality worst; /* of the names that were passed on */
    bool from_memory;
};

/* `found` is NULL if no file was asked. */
static void pass_on_better(void *context, size_t unused, const struct symbol_chain *found)
{
    (void)unused;
    struct choice *choice = context;
    const struct name_request *request = choice->request;
    uint64_t address = request->addresses[choice->index];
    enum name_quality recorded = recorded_names_quality(&choice->recorded, address);
    struct symbol_chain chain =
        found && (found->quality > recorded || recorded == NAMES_NONE)
            ? *found
            : recorded_names_chain(&choice->recorded, address, request->detail);
    choice->worst = MIN(choice->worst, chain.quality);
    choice->from_memory |= chain.from_memory;
    request->receive(request->context, choice->index, &chain);
}

struct binary_status lookup_names(struct binaries *binaries, const struct name_request *request)
{
    const char *path = request->binary->path;
    struct choice choice = {.request = request, .worst = NAMES_DWARF};
    recorded_names_gather(&choice.recorded, request->streams, request->binary);
    enum name_quality enough =
        request->detail == SYMBOLS_INLINES ? NAMES_DWARF : NAMES_SYMBOL_TABLE;
    struct binary *binary = NULL;
    for (; choice.index < request->count; choice.index++) {
        const uint64_t *address = &request->addresses[choice.index];
        enum name_quality recorded = recorded_names_quality(&choice.recorded, *address);
        progress_show("Naming the code of %s: %zu%%", basename(path),
                      100 * choice.index / request->count);
        if (recorded < enough && !binary)
            binary = binaries_open(binaries, request->binary);
        if (recorded == NAMES_NONE ||
            (recorded < enough && binary_status(binary)->quality > recorded))
            binary_resolve(binary, address, 1, request->detail, pass_on_better, &choice);
        else
            pass_on_better(&choice, 0, NULL);
    }
    recorded_names_free(&choice.recorded);
    return status_describe(path, choice.worst, choice.from_memory,
                           binary ? binary_status(binary)->path_error : 0);
}
