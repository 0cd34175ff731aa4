#include "decoder/annotate/annotate.h"

#include "decoder/annotate/asm_listing.h"
#include "decoder/annotate/source_listing.h"
#include "decoder/text/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BUILD_ID_SIZE_MAX 64
#define MICROSECONDS      UINT64_C(1000000)

/* The model has proved `module->binary`, so its size and time are the recorded ones. */
static struct binary *reopen_binary(const struct profile_module *module, const struct query *query)
{
    uint8_t build_id[BUILD_ID_SIZE_MAX];
    size_t size = 0;
    for (const char *hex = module->build_id; hex[0] && hex[1] && size < sizeof build_id; hex += 2)
        build_id[size++] = strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    struct binary_identity identity = {
        .path = module->path, .build_id = bytes_of(build_id, size), .kept_path = module->binary};
    struct stat status;
    if (!stat(module->binary, &status)) {
        identity.file_size = status.st_size;
        identity.file_modified =
            status.st_mtim.tv_sec * MICROSECONDS + status.st_mtim.tv_nsec / 1000;
    }
    struct symbol_search search = {query->symbol_folders.items, query->symbol_folders.count};
    return binary_open(&identity, &search);
}

/* No later than its file was written, nor than it ran. */
static time_t time_built(const struct listing *listing)
{
    time_t ran = listing->profile->last_time / MICROSECONDS;
    const char *path = listing->binary ? listing->module->binary : listing->module->path;
    struct stat status;
    /* Packages and reproducible builds backdate their files, which only the change time shows. */
    return !stat(path, &status) && status.st_ctime < ran ? status.st_ctime : ran;
}

static void print_summary(const struct listing *listing, bool names_build)
{
    const struct profile *profile = listing->profile;
    const struct profile_module *module = listing->module;
    const struct tally *tally = &listing->tally;
    fputs(terminal_style(STYLE_BOLD), stdout);
    text_print(stdout, listing->function->name, TEXT_UNLIMITED);
    printf("%s  in ", terminal_style(STYLE_PLAIN));
    text_print(stdout, *module->path ? module->path : module->name, TEXT_UNLIMITED);
    if (names_build && *module->build_id)
        printf(", build %.12s", module->build_id);
    printf("\nTotal %s (%.1f%% of the profile), self %s (%.1f%%), from %" PRIu64 " %s.\n",
           metric_format(profile->metric, tally->total.value).text,
           100.0 * tally->total.value / profile->total.value,
           metric_format(profile->metric, tally->self.value).text,
           100.0 * tally->self.value / profile->total.value, tally->total.samples,
           metric_info(profile->metric)->samples);
}

/* Standard error comes after what has been printed, even where both go to one pipe. */
#define REMARK(...) (fflush(stdout), text_warn(__VA_ARGS__))

static void list_binary_code(struct listing *listing, bool instructions)
{
    const char *name = listing->module->name;
    const struct binary_status *status = binary_status(listing->binary);
    if (!instructions && !source_listing_has_lines(listing)) {
        REMARK("%s has no source lines for this function%s%s", name,
               status->found_path ? ", so its instructions are shown" : "",
               status->state == BINARY_NAMED
                   ? "; build it with -g, or pass --symbols DIR with its debug file"
                   : "");
        instructions = status->found_path;
    } else if (instructions && !status->found_path) {
        REMARK("there are no instructions to show without the %s that ran: pass --symbols DIR "
               "with a copy of it",
               name);
        instructions = false;
    }
    if (instructions)
        asm_listing_print(listing);
    else
        source_listing_print(listing);
}

static void list_runtime_code(struct listing *listing, bool instructions)
{
    const tally_rows *lines = &listing->tally.lines;
    if (instructions)
        REMARK("there are no instructions to show: JIT-compiled code is not kept in a profile");
    if (!source_listing_has_lines(listing))
        REMARK("the runtime gave no source lines for this; with Mono, compile with -debug and run "
               "with 'mono --debug'");
    else if (lines->count == 1 && lines->items->key.line == listing->function->line)
        REMARK("all is on the function's first line, which may be the only one that the runtime "
               "gave: a perf map has no others");
    source_listing_print(listing);
}

static void remark_on_sources(const struct sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        char *problem = source_problem(sources->files.items[i]);
        if (problem)
            REMARK("%s", problem);
        free(problem);
    }
}

static void print_listing(struct listing *listing, const struct annotate_options *options)
{
    if (listing->module->kind == MODULE_BINARY)
        listing->binary = reopen_binary(listing->module, &options->query);
    listing->context = options->context;
    listing->sources = (struct sources){
        .search = &options->sources, .binary = listing->binary, .built = time_built(listing)};
    if (listing->binary)
        list_binary_code(listing, options->instructions || options->query.no_inlines);
    else
        list_runtime_code(listing, options->instructions);
    remark_on_sources(&listing->sources);

    sources_free(&listing->sources);
    if (listing->binary)
        binary_close(listing->binary);
}

typedef ARRAY(struct listing) listing_list;

static void add_builds(listing_list *listings, const struct profile *profile,
                       const struct profile_function *function)
{
    const struct profile_module *modules = profile->modules.items;
    for (uint32_t module = 0; module < profile->modules.count; module++) {
        if (modules[module].path != modules[function->module].path)
            continue;
        struct tally tally = tally_function(profile, function - profile->functions.items, module);
        if (tally.total.value)
            ARRAY_PUSH(listings, ((struct listing){.profile = profile,
                                                   .function = function,
                                                   .module = &modules[module],
                                                   .tally = tally}));
    }
}

void annotate(const struct profile *profile, const match_list *matches,
              const struct annotate_options *options)
{
    listing_list listings = {0};
    for (size_t i = 0; i < matches->count; i++)
        add_builds(&listings, profile, matches->items[i].function);
    for (size_t i = 0; i < listings.count; i++) {
        if (i)
            putchar('\n');
        print_summary(&listings.items[i], listings.count > 1);
        print_listing(&listings.items[i], options);
        tally_free(&listings.items[i].tally);
    }
    free(listings.items);
}
