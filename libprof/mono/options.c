#include "libprof/mono/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES                 " \t\r\n"
#define ALLOC_INTERVAL_DEFAULT (128 * 1024)

const char agent_help[] =
    "Usage: mono --profile=stat[:OPTION,...] PROGRAM.exe\n"
    "Sample a Mono program. Read the result with `prof report`.\n"
    "\n"
    "  output=FILE       write FILE (also out, o); %p is the pid; the default is prof.data\n"
    "  socket=PATH       send to the profd that listens at PATH instead\n"
    "  sample=HZ         samples per second of CPU time and thread, 1 to 10000\n"
    "  sample-real[=HZ]  sample wall-clock time, so that waiting shows too\n"
    "  maxframes=N       keep the innermost N frames of each stack, 1 to 2048\n"
    "  alloc[=BYTES]     also sample allocations, once in every BYTES (default 128K)\n"
    "  locks             also time the waits for monitors\n"
    "  service=NAME      a name to group processes by\n"
    "  help              show this, and exit\n"
    "\n"
    "Put a value that has a comma in double quotes. Where no option is given, the PROF_*\n"
    "variables apply. Run mono with --debug for files and lines.\n";

struct option {
    const char *name;
    const char *value; /* NULL if there is no = */
    FILE *complaints;
};

struct unit {
    const char *suffix;
    uint32_t factor;
};

static const struct unit no_units[] = {{"", 1}, {0}};
static const struct unit hertz[] = {{"", 1}, {"hz", 1}, {"k", 1000}, {"khz", 1000}, {0}};
static const struct unit bytes[] = {
    {"", 1},         {"b", 1},         {"k", 1 << 10},
    {"kb", 1 << 10}, {"kib", 1 << 10}, {"m", 1 << 20},
    {"mb", 1 << 20}, {"mib", 1 << 20}, {0},
};

static char *trimmed(char *text)
{
    text += strspn(text, SPACES);
    size_t size = strlen(text);
    while (size && strchr(SPACES, text[size - 1]))
        text[--size] = '\0';
    return text;
}

static char *unquoted(char *text)
{
    size_t size = strlen(text);
    if (size < 2 || text[0] != '"' || text[size - 1] != '"')
        return text;
    text[size - 1] = '\0';
    return text + 1;
}

/* Like strsep at a comma, but for those between quotes. */
static char *next_item(char **rest)
{
    char *item = *rest, *end = item;
    while (*end && *end != ',') {
        char *closing = *end == '"' ? strchr(end + 1, '"') : NULL;
        end = (closing ? closing : end) + 1;
    }
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return item;
}

static bool is(const struct option *option, const char *name)
{
    return strcasecmp(option->name, name) == 0;
}

static void take_text(const struct option *option, const char **text)
{
    if (option->value && *option->value)
        *text = option->value;
    else
        fprintf(option->complaints, "prof: ignoring %s, which needs a value: %s=...\n",
                option->name, option->name);
}

static void take_number(const struct option *option, const struct unit *units, uint32_t most,
                        uint32_t *number)
{
    const char *value = option->value ? option->value : "";
    /* Not strtoll, for which newer headers ask for a symbol that older libraries lack. */
    const char *suffix = value + strspn(value, SPACES);
    suffix += *suffix == '+';
    long long given = 0;
    for (; *suffix >= '0' && *suffix <= '9' && given <= most; suffix++)
        given = given * 10 + (*suffix - '0');
    suffix += strspn(suffix, SPACES);
    for (const struct unit *unit = units; unit->suffix; unit++) {
        if (strcasecmp(suffix, unit->suffix) == 0 && given >= 1 && given <= most / unit->factor) {
            *number = given * unit->factor;
            return;
        }
    }
    fprintf(option->complaints, "prof: ignoring %s=%s: it takes a whole number from 1 to %u\n",
            option->name, value, most);
}

static void take_option(const struct option *option, struct agent_options *options)
{
    struct prof_options *sampling = &options->sampling;
    if (is(option, "output") || is(option, "out") || is(option, "o")) {
        take_text(option, &sampling->output);
    } else if (is(option, "socket")) {
        take_text(option, &sampling->socket);
    } else if (is(option, "service")) {
        take_text(option, &sampling->service);
    } else if (is(option, "sample") || is(option, "sample-real")) {
        sampling->clock = is(option, "sample") ? PROF_CLOCK_CPU : PROF_CLOCK_WALL;
        if (option->value)
            take_number(option, hertz, 10000, &sampling->frequency);
    } else if (is(option, "maxframes")) {
        take_number(option, no_units, 2048, &sampling->max_frames);
    } else if (is(option, "alloc")) {
        options->alloc_interval = ALLOC_INTERVAL_DEFAULT;
        if (option->value)
            take_number(option, bytes, 1 << 30, &options->alloc_interval);
    } else if (is(option, "locks")) {
        options->locks = true;
    } else if (is(option, "help")) {
        options->help = true;
    } else {
        fprintf(option->complaints,
                "prof: ignoring the unknown option \"%s\"; --profile=stat takes output=FILE, "
                "socket=PATH, sample=HZ, sample-real[=HZ], maxframes=N, alloc[=BYTES], "
                "locks, service=NAME and help\n",
                option->name);
    }
}

struct agent_options agent_options_parse(char *description, FILE *complaints)
{
    struct agent_options options = {.sampling.size = sizeof options.sampling};
    char *rest = description;
    strsep(&rest, ":");
    while (rest) {
        char *value = next_item(&rest);
        struct option option = {.name = trimmed(strsep(&value, "=")), .complaints = complaints};
        if (value)
            option.value = unquoted(trimmed(value));
        if (*option.name || option.value)
            take_option(&option, &options);
    }
    if (options.sampling.output && options.sampling.socket) {
        fputs("prof: ignoring socket, since output is given too\n", complaints);
        options.sampling.socket = NULL;
    }
    return options;
}
