/*
 * The work is done by a child process. It can be ended at any moment, even deep inside libdw, and
 * if a damaged binary crashes it, the recording and the command's exit status are unharmed.
 */
#include "decoder/record/name_step.h"

#include "decoder/naming/embed.h"
#include "decoder/samples/reader.h"
#include "decoder/text/progress.h"
#include "decoder/text/terminal.h"
#include "decoder/text/text.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITHOUT_NAMES "reports will need the binaries that ran"

static void block_termination(int how)
{
    sigset_t termination;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    sigprocmask(how, &termination, NULL);
}

/* A fatal signal can cut a write to a file short, so ours waits until the block is whole. */
static bool append_whole(void *context, struct bytes block)
{
    const struct output *output = context;
    block_termination(SIG_BLOCK);
    off_t end = lseek(output->descriptor, 0, SEEK_END);
    errno = ENOSPC; /* the cause of a short write */
    bool whole = write(output->descriptor, block.data, block.size) == (ssize_t)block.size;
    if (!whole) {
        text_warn("cannot add names to '%s' (%s), so " WITHOUT_NAMES, output->name,
                  strerror(errno));
        if (ftruncate(output->descriptor, end))
            warn("'%s' ends in a torn block", output->name);
    }
    block_termination(SIG_UNBLOCK);
    return whole;
}

static void receive_sample(void *needed, uint32_t stream, const struct sample *sample,
                           __attribute__((unused)) uint32_t stack)
{
    needed_names_add(needed, stream, sample);
}

static void visit_item(void *reader, const struct source_file *file, const struct scan_item *item)
{
    reader_take(reader, file, item);
}

/* Nothing is freed, since the process ends next. */
static void append_names(const struct output *output, const struct mapped_files *files)
{
    struct needed_names needed = {0};
    struct string_pool strings = {0};
    struct ordinals ordinals = {0};
    struct sample_reader reader = {.streams = {.strings = &strings},
                                   .ordinals = &ordinals,
                                   .unpacker = packed_reader_new(),
                                   .receive = receive_sample,
                                   .context = &needed};
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", output->descriptor);
    source_read(&(struct source){.context = &reader, .visit = visit_item}, path);
    for (size_t i = 0; i < reader.streams.binaries.count; i++) {
        struct binary_definition *binary = &reader.streams.binaries.items[i];
        binary->kept_path = mapped_files_path(files, binary);
    }
    /* A download could take minutes. A report asks debuginfod for whatever is better. */
    struct binaries binaries = {.search.offline = true};
    needed_names_write(&needed, &reader.streams, &binaries, append_whole, (void *)output);
}

/* In a session of its own, so that a SIGKILL for our process group does not cut a write short. */
static _Noreturn void become_namer(const struct output *output, const struct mapped_files *files,
                                   pid_t recorder)
{
    setsid();
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    block_termination(SIG_UNBLOCK);
    progress_set_hint(" (Ctrl-C skips this)");
    if (getppid() == recorder)
        append_names(output, files);
    _exit(EXIT_SUCCESS);
}

void name_step_run(const struct output *output, const struct mapped_files *files)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&awaited, signals[i]);
    /* Those that are pending now were meant for the command. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;

    pid_t recorder = getpid(), namer = fork();
    if (namer == 0)
        become_namer(output, files, recorder);
    if (namer < 0) {
        warn("cannot add names, so " WITHOUT_NAMES);
        return;
    }
    int status = 0;
    while (waitpid(namer, &status, WNOHANG) == 0) {
        int signal = sigwaitinfo(&awaited, NULL);
        if (signal > 0 && signal != SIGCHLD)
            kill(namer, SIGTERM);
    }
    if (!WIFSIGNALED(status))
        return;
    if (terminal_is_capable(STDERR_FILENO))
        text_show_status("", 0); /* in place of the namer's progress */
    if (WTERMSIG(status) == SIGTERM)
        text_warn("skipped the rest of the names, so " WITHOUT_NAMES);
    else
        text_warn("naming failed (%s), so " WITHOUT_NAMES, strsignal(WTERMSIG(status)));
}
