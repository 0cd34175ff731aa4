#include "libprof/options.h"

#include "format/query.h"
#include "format/record.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/say.h"
#include "libprof/signal/os/text.h"
#include "libprof/signal/output/labels.h"

#include <stdlib.h>
#include <strings.h>

#define FREQUENCY_MAX       10000
#define FREQUENCY_TO_DAEMON 99
#define FREQUENCY_TO_FILE   999
#define SPACES              " \t\r\n"
#define WORD_SIZE_MAX       32

typedef char *lookup(const char *name);

bool sized_struct_read(void *known, size_t known_size, const void *given, size_t given_size)
{
    for (size_t i = known_size; i < given_size; i++) {
        if (((const char *)given)[i])
            return false;
    }
    memcpy(known, given, SMALLER(known_size, given_size));
    return given_size >= sizeof given_size;
}

static bool copy_part(char *to, size_t size, const char *from, size_t length)
{
    size_t kept = SMALLER(length, size - 1);
    while (kept && kept < length && (from[kept] & 0xc0) == 0x80)
        kept--;
    memcpy(to, from, kept);
    to[kept] = '\0';
    return kept == length;
}

bool text_copy(char *to, size_t size, const char *from)
{
    return copy_part(to, size, from, strnlen(from, size));
}

/* Without the spaces and line ends that a person or an environment file can leave around it. */
static struct bytes trimmed(const char *text, size_t length)
{
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    size_t leading = SMALLER(strspn(text, SPACES), length);
    return bytes_of(text + leading, length - leading);
}

static bool copy_variable(char *to, size_t size, const char *value)
{
    struct bytes text = trimmed(value ?: "", value ? strlen(value) : 0);
    return copy_part(to, size, (const char *)text.data, text.size);
}

/* The parsers give -1 for what they do not understand. */

static long parse_number(const char *word, const char **rest)
{
    /* Not strtoul, for which newer headers ask for a symbol that older libraries lack. */
    size_t digits = strspn(word, "0123456789");
    long number = 0;
    for (size_t at = 0; at < digits && number < UINT32_MAX; at++)
        number = number * 10 + word[at] - '0';
    *rest = word + digits + strspn(word + digits, SPACES);
    return digits && number < UINT32_MAX ? number : -1;
}

static long parse_whole_number(const char *word)
{
    const char *rest;
    long number = parse_number(word, &rest);
    return *rest ? -1 : number;
}

static long parse_frequency(const char *word)
{
    const char *unit;
    long frequency = parse_number(word, &unit);
    if (*unit == 'k' || *unit == 'K') {
        frequency *= 1000;
        unit++;
    }
    bool valid = frequency >= 1 && frequency <= FREQUENCY_MAX;
    return valid && (!*unit || !strcasecmp(unit, "hz")) ? frequency : -1;
}

/* The signals that may be chosen. The rest mean something to the kernel, a shell or libc. */
static const char *const signal_names[] = {
    [SIGPROF] = "PROF", [SIGURG] = "URG",       [SIGVTALRM] = "VTALRM", [SIGALRM] = "ALRM",
    [SIGUSR1] = "USR1", [SIGUSR2] = "USR2",     [SIGWINCH] = "WINCH",   [SIGPWR] = "PWR",
    [SIGXCPU] = "XCPU", [SIGSTKFLT] = "STKFLT",
};

const char *signal_name(int number)
{
    return (size_t)number < sizeof signal_names / sizeof *signal_names ? signal_names[number]
                                                                       : NULL;
}

static bool signal_is_usable(long number)
{
    return number > 0 && number <= SIGRTMAX && (number >= SIGRTMIN || signal_name((int)number));
}

/* RTMIN+2 or RTMAX-2, after the name. */
static long offset_signal(int base, char sign, const char *rest)
{
    long offset = !*rest ? 0 : *rest == sign ? parse_whole_number(rest + 1) : -1;
    return offset < 0 ? -1 : sign == '+' ? base + offset : base - offset;
}

static long parse_signal(const char *word)
{
    long number = parse_whole_number(word);
    if (!strncasecmp(word, "SIG", 3))
        word += 3;
    if (!strncasecmp(word, "RTMIN", 5))
        number = offset_signal(SIGRTMIN, '+', word + 5);
    if (!strncasecmp(word, "RTMAX", 5))
        number = offset_signal(SIGRTMAX, '-', word + 5);
    for (int named = 1; named < SIGRTMIN; named++) {
        if (signal_name(named) && !strcasecmp(word, signal_name(named)))
            number = named;
    }
    return signal_is_usable(number) ? number : -1;
}

static long index_in(const char *word, const char *const *choices)
{
    for (long index = 0; choices[index]; index++) {
        if (!strcasecmp(word, choices[index]))
            return index;
    }
    return -1;
}

#define INDEX_IN(word, ...) index_in(word, (const char *const[]){__VA_ARGS__, NULL})

static long parse_clock(const char *word)
{
    return INDEX_IN(word, "cpu", "wall");
}

static long parse_perf(const char *word)
{
    return INDEX_IN(
        word, [PERF_UNLESS_FILTERED] = "auto", [PERF_ALWAYS] = "always", [PERF_NEVER] = "never");
}

static long parse_seccomp(const char *word)
{
    return INDEX_IN(word, "stop", "sample");
}

static long parse_switch(const char *word)
{
    long index = INDEX_IN(word, "0", "1", "no", "yes", "off", "on", "false", "true");
    return index < 0 ? -1 : index % 2;
}

static long parse_debug(const char *word)
{
    return parse_switch(word) != 0;
}

static long read_variable(lookup *variable, const char *name, long (*parse)(const char *),
                          long fallback, const char *expected)
{
    char word[WORD_SIZE_MAX];
    bool fits = copy_variable(word, sizeof word, variable(name));
    if (!*word && fits)
        return fallback;
    long value = fits ? parse(word) : -1;
    if (value < 0)
        SAY(name, " is ignored: it must be ", expected);
    return value < 0 ? fallback : value;
}

/* Gives what is wrong with a list of KEY=VALUE, or NULL. */
static const char *parse_labels(const char *list, struct writer *pairs)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        size_t key_length = strcspn(list, "=,");
        struct bytes key = trimmed(list, key_length);
        if (key_length == length && !key.size)
            continue;
        if (key_length == length || !key.size)
            return "it must be like version=2,region=eu";
        if (labels_have_key(writer_bytes(pairs), key))
            return "it gives a key twice";
        writer_string(pairs, key);
        writer_string(pairs, trimmed(list + key_length + 1, length - key_length - 1));
        if (pairs->failed)
            return "it is longer than 1024 bytes";
    }
    return NULL;
}

static void read_labels(struct settings *resolved, lookup *variable)
{
    struct writer pairs = writer_over(resolved->labels, sizeof resolved->labels);
    const char *problem = parse_labels(variable("PROF_LABELS") ?: "", &pairs);
    if (problem)
        SAY("PROF_LABELS is ignored: ", problem);
    resolved->labels_size = problem ? 0 : pairs.size;
    resolved->labels_id = labels_id(bytes_of(resolved->labels, resolved->labels_size));
}

/* "FROM,UNTIL", as prof record sets it for --delay and --duration. */
static void read_window(struct settings *resolved, lookup *variable)
{
    const char *text = variable("PROF_WINDOW") ?: "";
    uint64_t times[2] = {0, 0};
    size_t field = 0;
    for (; *text && (strchr("0123456789", *text) || (*text == ',' && !field++)); text++) {
        if (*text != ',')
            times[field] = times[field] * 10 + *text - '0';
    }
    if (*text)
        SAY("PROF_WINDOW is ignored: it must be FROM,UNTIL in microseconds since 1970");
    resolved->window_from = *text ? 0 : times[0];
    resolved->window_until = *text ? 0 : times[1];
}

static bool name_default_socket(struct settings *resolved, const char *folder)
{
    struct writer path = writer_over(resolved->socket, sizeof resolved->socket);
    if (folder && *folder) {
        text_put(&path, folder);
        text_put(&path, "/" USER_SOCKET_NAME);
    } else {
        text_put(&path, SYSTEM_SOCKET_PATH);
    }
    return text_end(&path);
}

static bool resolve_destination(struct settings *resolved, const struct prof_options *options,
                                lookup *variable)
{
    char *output = resolved->output, *socket = resolved->socket;
    if (options->output)
        return text_copy(output, sizeof resolved->output, options->output);
    if (options->socket)
        return text_copy(socket, sizeof resolved->socket, options->socket);
    if (!copy_variable(output, sizeof resolved->output, variable("PROF_OUTPUT")))
        return false;
    if (!*output && !copy_variable(socket, sizeof resolved->socket, variable("PROF_SOCKET")))
        return false;
    return *output || *socket || name_default_socket(resolved, variable("XDG_RUNTIME_DIR"));
}

static bool are_valid(const struct prof_options *options)
{
    return !(options->output && options->socket) && !(options->output && !*options->output) &&
           !(options->socket && !*options->socket) && options->frequency <= FREQUENCY_MAX &&
           options->clock <= PROF_CLOCK_WALL && options->max_frames <= STACK_DEPTH_MAX &&
           (!options->signal || signal_is_usable(options->signal));
}

bool options_are_quiet(char *(*variable)(const char *name))
{
    return read_variable(variable, "PROF_QUIET", parse_switch, 0, "yes or no");
}

int options_resolve(struct settings *resolved, const struct prof_options *options, lookup *variable)
{
    static const struct prof_options none;
    options = options ?: &none;
    if (!are_valid(options))
        return -EINVAL;
    resolved->output[0] = resolved->socket[0] = '\0';
    if (!resolve_destination(resolved, options, variable))
        return -ENAMETOOLONG;
    copy_variable(resolved->service, NAME_SIZE, options->service ?: variable("PROF_SERVICE"));

    long usual_frequency = resolved->output[0] ? FREQUENCY_TO_FILE : FREQUENCY_TO_DAEMON;
    resolved->frequency = options->frequency
                              ?: read_variable(variable, "PROF_FREQUENCY", parse_frequency,
                                               usual_frequency, "a whole number from 1 to 10000");
    resolved->period = SECOND / resolved->frequency;
    resolved->max_frames = options->max_frames ?: STACK_DEPTH_MAX;
    resolved->wall = options->clock
                         ? options->clock == PROF_CLOCK_WALL
                         : read_variable(variable, "PROF_CLOCK", parse_clock, 0, "cpu or wall");
    resolved->signal = options->signal
                           ?: read_variable(variable, "PROF_SIGNAL", parse_signal, 0,
                                            "PROF, URG, VTALRM, ALRM, USR1, USR2, WINCH, PWR, "
                                            "STKFLT, XCPU or RTMIN+N, or the number of one");
    resolved->perf = read_variable(variable, "PROF_PERF", parse_perf, PERF_UNLESS_FILTERED,
                                   "auto, always or never");
    resolved->samples_in_sandbox =
        read_variable(variable, "PROF_SECCOMP", parse_seccomp, 0, "stop or sample");
    resolved->socket_owner =
        read_variable(variable, "PROF_SOCKET_OWNER", parse_whole_number, 0, "a numeric user id");
    resolved->send_binaries = !resolved->output[0] && read_variable(variable, "PROF_BINARIES",
                                                                    parse_switch, 1, "yes or no");
    resolved->quiet = options_are_quiet(variable);
    resolved->reads_python = read_variable(variable, "PROF_PYTHON", parse_switch, 1, "yes or no");
    read_labels(resolved, variable);
    read_window(resolved, variable);
    resolved->debug = read_variable(variable, "PROF_DEBUG", parse_debug, 0, "1 or 0");
    return 0;
}
