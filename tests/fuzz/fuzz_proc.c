/* Reads the input as each text file of /proc. The linker sends the readers' opens here. */
#include "decoder/outside/kernel/kallsyms.h"
#include "decoder/outside/kernel/proc.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PID 1

static int contents = -1;
static unsigned opens;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode);
FILE *__real_fopen(const char *path, const char *mode);
FILE *__wrap_fopen(const char *path, const char *mode);

static bool is_ours(const char *path)
{
    return contents >= 0 && !strncmp(path, "/proc/", strlen("/proc/"));
}

static int open_contents(void)
{
    opens++;
    lseek(contents, 0, SEEK_SET);
    return dup(contents);
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
    return is_ours(path) ? open_contents() : __real_open(path, flags, mode);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
    return is_ours(path) ? fdopen(open_contents(), "r") : __real_fopen(path, mode);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void check_mapping(__attribute__((unused)) void *context, const struct mapping *mapping)
{
    assert(!strchr(mapping->path, '\n'));
}

static void check_kallsyms(void)
{
    struct kallsyms symbols = {0};
    kallsyms_ready(&symbols, true);
    for (size_t i = 0; i < symbols.functions.count; i++) {
        uint64_t address = symbols.functions.items[i].address;
        const struct kernel_function *found = kallsyms_find(&symbols, address);
        assert(found && found->address == address && strlen(kallsyms_name(&symbols, found)) > 0);
    }
    kallsyms_free(&symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    contents = memfd_create("proc", 0);
    assert(write(contents, data, size) == (ssize_t)size);
    opens = 0;

    struct task_stat stat;
    if (proc_stat(PID, PID, &stat))
        assert(strlen(stat.name) < size);
    struct task_status status;
    if (proc_status(PID, &status))
        assert(memmem(data, size, "Tgid:", strlen("Tgid:")));
    proc_code_mappings(PID, check_mapping, NULL);
    if (proc_has_variable(PID, "A=b"))
        assert(memmem(data, size, "A=b", strlen("A=b")));
    check_kallsyms();

    assert(opens == 5);
    close(contents);
    contents = -1;
    return 0;
}
