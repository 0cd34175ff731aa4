/* prof control: pauses, resumes or changes the rate of a running profd's clients. */
#include "common/array.h"
#include "common/units.h"
#include "decoder/commands.h"
#include "decoder/model/figures.h"
#include "decoder/service/query.h"
#include "decoder/text/text.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#define SERVICE_SIZE_MAX 255
#define PROCESSES_NAMED  5

static const char help[] =
    "Usage: prof control [OPTION...] pause|resume|frequency HZ\n"
    "Pause, resume or change the rate of programs that a running profd samples.\n"
    "\n"
    "  --service NAME  only the processes of this service\n"
    "  --pid PID       only this process\n"
    "  --socket PATH   profd's socket; by default $PROF_SOCKET, or else your own\n"
    "                  profd's, or else the system's\n"
    "\n"
    "You may control your own processes, and root may control all. A process follows\n"
    "at its next sample, or if paused within 0.1 s of its CPU time. Children that\n"
    "it forks inherit the change; a program that starts later does not.\n"
    "\n"
    "Example:  prof control --service api frequency 999\n";

static uint32_t pid_from(const char *text)
{
    const char *rest = text;
    double pid;
    if (!units_take(&rest, (struct unit_names[]){{" ", 1}, {0}}, &pid) || *rest || pid < 1 ||
        pid > INT32_MAX || pid != (uint32_t)pid)
        errx(EXIT_USAGE, "--pid '%s': expected one process id, as 'prof status' lists them", text);
    return pid;
}

static struct bytes service_from(const char *text)
{
    if (!*text || strlen(text) > SERVICE_SIZE_MAX)
        errx(EXIT_USAGE, "--service needs a name of 1 to %d bytes", SERVICE_SIZE_MAX);
    return bytes_of_text(text, SERVICE_SIZE_MAX);
}

/* The unit may be a word of its own. */
static uint32_t frequency_from(const char *number, const char *unit)
{
    static const struct unit_names units[] = {{" hz ", 1}, {"k khz ", 1000}, {0}};
    char text[64];
    size_t size = snprintf(text, sizeof text, "%s%s%s", number, *unit ? " " : "", unit);
    const char *rest = text;
    double hertz;
    if (strchr(text, ','))
        errx(EXIT_USAGE, "frequency '%s': " AMBIGUOUS_COMMA, text);
    if (size >= sizeof text || !units_take(&rest, units, &hertz) || *rest || hertz < 1 ||
        hertz > CONTROL_FREQUENCY_MAX)
        errx(EXIT_USAGE, "frequency '%s': expected samples a second, from 1 to %d", text,
             CONTROL_FREQUENCY_MAX);
    return (uint32_t)(hertz + 0.5);
}

static void take_action(struct control_request *request, int count, char **words)
{
    if (count == 1 && !strcasecmp(words[0], "pause")) {
        request->action = CONTROL_PAUSE;
    } else if (count == 1 && !strcasecmp(words[0], "resume")) {
        request->action = CONTROL_RESUME;
    } else if ((count == 2 || count == 3) && !strcasecmp(words[0], "frequency")) {
        request->action = CONTROL_FREQUENCY;
        request->frequency = frequency_from(words[1], count == 3 ? words[2] : "");
    } else {
        errx(EXIT_USAGE, "say pause, resume or frequency HZ; see 'prof control --help'");
    }
}

/* For the caller to json_decref. */
static json_t *with_outcome(const json_t *clients, const char *outcome)
{
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(clients); i++) {
        if (!strcmp(text_in(json_array_get(clients, i), "outcome"), outcome))
            json_array_append(found, json_array_get(clients, i));
    }
    return found;
}

/* Such as "2 processes: api (pid 7), api (pid 8)". */
static void print_processes(FILE *stream, const json_t *clients)
{
    size_t count = json_array_size(clients);
    fprintf(stream, "%s process%s: ", figure_count(count).text, count == 1 ? "" : "es");
    for (size_t i = 0; i < count && i < PROCESSES_NAMED; i++) {
        const json_t *client = json_array_get(clients, i);
        fputs(i ? ", " : "", stream);
        text_print(stream, text_in(client, "service"), TEXT_UNLIMITED);
        fprintf(stream, " (pid %" PRIu64 ")", count_in(client, "pid"));
    }
    if (count > PROCESSES_NAMED)
        fprintf(stream, " and %s more", figure_count(count - PROCESSES_NAMED).text);
    fputc('\n', stream);
}

static size_t print_changed(const json_t *clients, const struct control_request *request)
{
    json_t *changed = with_outcome(clients, "changed");
    size_t count = json_array_size(changed), paused = 0;
    for (size_t i = 0; i < count; i++)
        paused += json_is_true(json_object_get(json_array_get(changed, i), "paused"));
    if (count) {
        if (request->action == CONTROL_FREQUENCY)
            printf("Set %u Hz for ", request->frequency);
        else
            fputs(request->action == CONTROL_PAUSE ? "Paused " : "Resumed ", stdout);
        print_processes(stdout, changed);
    }
    if (paused && request->action == CONTROL_FREQUENCY)
        printf("Still paused: %s of them.\n", figure_count(paused).text);
    json_decref(changed);
    return count;
}

static void print_unchanged(const json_t *clients)
{
    static const struct {
        const char *outcome, *reason;
    } failures[] = {
        {"denied", "only their own user or root may control"},
        {"dormant", "libprof has stopped for good in"},
        {"unreachable", "no libprof of 0.2 or later shares memory with profd in"},
    };
    fflush(stdout);
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        json_t *failed = with_outcome(clients, failures[i].outcome);
        if (json_array_size(failed)) {
            fprintf(stderr, "prof: %s ", failures[i].reason);
            print_processes(stderr, failed);
        }
        json_decref(failed);
    }
}

int command_control(int argc, char **argv)
{
    static const struct option options[] = {
        {"service", required_argument, NULL, 'n'},
        {"pid", required_argument, NULL, 'p'},
        {"socket", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct control_request request = {0};
    const char *socket_path = NULL;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if ((option == 'n' && request.service.size) || (option == 'p' && request.pid))
            errx(EXIT_USAGE, "give --service and --pid at most once each");
        switch (option) {
        case 'n':
            request.service = service_from(optarg);
            break;
        case 'p':
            request.pid = pid_from(optarg);
            break;
        case 's':
            socket_path = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        default:
            errx(EXIT_USAGE, "'prof control --help' lists the options");
        }
    }
    take_action(&request, argc - optind, argv + optind);

    json_t *answer = query_control(socket_path, &request);
    if (!answer)
        return EXIT_FAILURE;
    const json_t *clients = json_object_get(answer, "clients");
    size_t chosen = json_array_size(clients), changed = print_changed(clients, &request);
    print_unchanged(clients);
    if (!chosen)
        warnx("profd has no such client now; 'prof status' lists them");
    json_decref(answer);
    return chosen && changed == chosen ? EXIT_SUCCESS : EXIT_FAILURE;
}
