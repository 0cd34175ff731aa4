#include "decoder/annotate/annotate.h"

#include "decoder/annotate/asm_listing.h"
#include "decoder/annotate/source_listing.h"
#include "decoder/model/figures.h"
#include "decoder/text/formatted.h"
#include "decoder/text/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BUILD_ID_SIZE_MAX 64
#define TITLE_COLUMNS_MAX 160
#define MICROSECONDS      UINT64_C(1000000)

static struct binary *reopen_binary(const struct listing *listing, const struct query *query)
{
    const struct string_pool *strings = &listing->profile->strings;
    const struct profile_module *module = listing->module;
    uint8_t build_id[BUILD_ID_SIZE_MAX];
    size_t size = 0;
    for (const char *hex = module->build_id; hex[0] && hex[1] && size < sizeof build_id; hex += 2)
        build_id[size++] = strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    struct binary_identity identity = {
        .path = string_pool_original(strings, module->path),
        .build_id = bytes_of(build_id, size),
        .file_size = module->file_size,
        .file_modified = module->file_modified,
        .kept_path = *module->kept_path ? string_pool_original(strings, module->kept_path) : NULL,
    };
    struct symbol_search search = {query->symbol_folders.items, query->symbol_folders.count, false};
    return binary_open(&identity, &search);
}

/*
 * An upper bound on when the code was built: when its file changed or when it last ran, whichever
 * is earlier.
 */
static time_t time_built(const struct listing *listing)
{
    time_t ran = listing->profile->last_time / MICROSECONDS;
    const char *path =
        listing->binary ? binary_status(listing->binary)->found_path : listing->module->path;
    struct stat status;
    /* Packages and reproducible builds backdate their files, which only the change time shows. */
    return path && !stat(path, &status) && status.st_ctime < ran ? status.st_ctime : ran;
}

/* On one line if that fits, and otherwise on two. In a pipe the width is TITLE_COLUMNS_MAX. */
static void print_title(const struct listing *listing, bool names_build)
{
    const struct profile_module *module = listing->module;
    const char *qualifier = listing->function->qualifier;
    size_t columns = terminal_columns() == TEXT_UNLIMITED ? TITLE_COLUMNS_MAX : terminal_columns();
    char *name = text_fit_function(listing->function->name, columns);
    bool has_build = names_build && *module->build_id;
    char *place = FORMATTED("in %s%s%s%s%.12s", qualifier, *qualifier ? " of " : "",
                            *module->path ? module->path : module->name,
                            has_build ? ", build " : "", has_build ? module->build_id : "");
    printf("%s%s%s%s", terminal_style(STYLE_BOLD), name, terminal_style(STYLE_PLAIN),
           text_width(name) + 2 + text_width(place) > columns ? "\n" : "  ");
    text_print(stdout, place, terminal_columns());
    free(place);
    free(name);
}

static void print_summary(const struct listing *listing, bool names_build)
{
    const struct profile *profile = listing->profile;
    const struct tally *tally = &listing->tally;
    print_title(listing, names_build);
    printf("\nTotal %s (%.1f%% of the profile), self %s (%.1f%%), from %s %s.\n",
           metric_format(profile->metric, tally->total.value).text,
           100.0 * tally->total.value / profile->total.value,
           metric_format(profile->metric, tally->self.value).text,
           100.0 * tally->self.value / profile->total.value,
           figure_count(tally->total.samples).text, metric_info(profile->metric)->samples);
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
        REMARK("there are no instructions to show without the %s that ran, since a profile holds "
               "only names and lines: pass --symbols DIR with a copy of it",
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
        listing->binary = reopen_binary(listing, &options->query);
    listing->context = options->context;
    listing->sources = (struct sources){.search = &options->sources,
                                        .strings = &listing->profile->strings,
                                        .binary = listing->binary,
                                        .built = time_built(listing)};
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
