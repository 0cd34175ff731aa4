#include "config.h"

#include "decoder/export/callgrind.h"
#include "decoder/export/one_line.h"

#include <inttypes.h>
#include <stdlib.h>

/*
 * Readers take a function's total from the calls to it, so every function needs a caller. This
 * one calls the outermost frame of each stack.
 */
#define ROOT      PROFILE_NONE
#define ROOT_NAME "[all]"
#define SELF      PROFILE_NONE

struct cost {
    struct site {
        struct profile_frame at;
        uint64_t callee; /* a function, or SELF. It is this wide so that the key has no padding. */
    } site;
    uint64_t calls; /* samples that passed through here: a sampler cannot count calls */
    struct weight weight;
};

struct graph {
    const struct profile *profile;
    struct intern_table sites;
    ARRAY(struct cost) costs;
    struct intern_table objects, files, functions; /* the names that have been given numbers */
};

static struct cost *cost_of(struct graph *graph, struct profile_frame at, uint32_t callee)
{
    struct site site = {at, callee};
    uint32_t number = intern(&graph->sites, &site, sizeof site);
    if (number >= graph->costs.count)
        ARRAY_EXTEND(&graph->costs, 1)->site = site;
    return &graph->costs.items[number];
}

/* Only the outermost call of a function is given the cost, so that recursion counts once. */
static void add_stacks(struct graph *graph)
{
    const struct profile *profile = graph->profile;
    struct weight *weights = profile_stack_weights(profile);
    uint32_t *seen_in = allocated(calloc(profile->functions.count + 1, sizeof *seen_in));
    frame_list frames = {0};
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        if (!weight_exists(&weights[stack]))
            continue;
        profile_stack_frames(profile, stack, &frames);
        struct profile_frame caller = {ROOT, 0, ""};
        for (size_t i = 0; i < frames.count; i++) {
            uint32_t callee = frames.items[i].function;
            cost_of(graph, caller, SELF); /* callgrind_annotate needs this, even if it is 0 */
            struct cost *call = cost_of(graph, caller, callee);
            call->calls += weights[stack].samples;
            if (seen_in[callee] != stack + 1)
                weight_add(&call->weight, &weights[stack]);
            seen_in[callee] = stack + 1;
            caller = frames.items[i];
        }
        weight_add(&cost_of(graph, caller, SELF)->weight, &weights[stack]);
    }
    free(frames.items);
    free(seen_in);
    free(weights);
}

static int compare_costs(const void *left_cost, const void *right_cost)
{
    const struct site *left = left_cost, *right = right_cost;
    if (left->at.function != right->at.function)
        return left->at.function < right->at.function ? -1 : 1;
    if (left->at.file != right->at.file)
        return strcmp(left->at.file, right->at.file);
    if (left->at.line != right->at.line)
        return left->at.line < right->at.line ? -1 : 1;
    return (left->callee > right->callee) - (left->callee < right->callee);
}

/* A name is written in full the first time, and after that as its number. */
static void print_name(FILE *stream, const char *key, struct intern_table *known, const char *name)
{
    uint32_t count = intern_count(known), number = intern(known, name, strlen(name));
    fprintf(stream, "%s=(%u)", key, number + 1);
    if (number == count) {
        char *plain = one_line(*name ? name : "???");
        fprintf(stream, " %s", plain);
        free(plain);
    }
    fputc('\n', stream);
}

/* Gives the function's file. `keys` are those for the object, the file and the function. */
static const char *print_function(FILE *stream, struct graph *graph, uint32_t index,
                                  const char *const keys[static 3])
{
    const char *object = "", *file = "", *name = ROOT_NAME;
    if (index != ROOT) {
        const struct profile_function *function = &graph->profile->functions.items[index];
        const struct profile_module *module = &graph->profile->modules.items[function->module];
        object = *module->path ? module->path : module->name;
        file = function->file;
        name = function->name;
    }
    print_name(stream, keys[0], &graph->objects, object);
    print_name(stream, keys[1], &graph->files, file);
    print_name(stream, keys[2], &graph->functions, name);
    return file;
}

static void print_costs(FILE *stream, struct graph *graph)
{
    static const char *const own_keys[] = {"ob", "fl", "fn"};
    static const char *const callee_keys[] = {"cob", "cfi", "cfn"};
    const char *file = "";
    for (size_t i = 0; i < graph->costs.count; i++) {
        const struct cost *cost = &graph->costs.items[i];
        const struct profile_frame *at = &cost->site.at;
        if (i == 0 || at->function != cost[-1].site.at.function) {
            fputc('\n', stream);
            file = print_function(stream, graph, at->function, own_keys);
        }
        if (*at->file && strcmp(at->file, file) != 0) {
            file = at->file;
            print_name(stream, "fi", &graph->files, file);
        }
        if (cost->site.callee != SELF) {
            print_function(stream, graph, cost->site.callee, callee_keys);
            /* A start-up has no samples, but readers take the cost of 0 calls for self cost. */
            fprintf(stream, "calls=%" PRIu64 " %u\n", cost->calls ?: 1,
                    graph->profile->functions.items[cost->site.callee].line);
        }
        fprintf(stream, "%u %" PRIu64 " %" PRIu64 "\n", at->line, cost->weight.value,
                cost->weight.samples);
    }
}

static void print_heading(FILE *stream, const struct profile *profile)
{
    const struct metric_info *metric = metric_info(profile->metric);
    const char *event = metric->quantity->unit_title;
    fputs("# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\n", stream);
    if (profile->processes.count) {
        char *name = one_line(profile->processes.items[0].name);
        fprintf(stream, "cmd: %s\n", name);
        free(name);
    }
    fprintf(stream, "desc: Metric: %s\n", metric->title);
    fprintf(stream, "positions: line\nevents: %s Samples\n", event);
    fprintf(stream, "summary: %" PRIu64 " %" PRIu64 "\n", profile->total.value,
            profile->total.samples);
}

void callgrind_write(FILE *stream, const struct profile *profile)
{
    struct graph graph = {.profile = profile};
    add_stacks(&graph);
    if (graph.costs.count)
        qsort(graph.costs.items, graph.costs.count, sizeof(struct cost), compare_costs);
    print_heading(stream, profile);
    print_costs(stream, &graph);

    free(graph.costs.items);
    intern_free(&graph.sites);
    intern_free(&graph.objects);
    intern_free(&graph.files);
    intern_free(&graph.functions);
}
