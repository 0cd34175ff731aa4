/*
 * Runs a plugin whose path will not lead to it when the recording ends:
 *
 *     loses_its_file kept|memfd|deleted|replaced PLUGIN [OTHER]
 *
 * The last two happen before the plugin first runs.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char path[4096];
    snprintf(path, sizeof path, "%s", argv[2]);
    if (!strcmp(argv[1], "memfd")) {
        int memory = memfd_create("plugin", 0);
        sendfile(memory, open(argv[2], O_RDONLY), NULL, 1 << 24);
        snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
    }
    void (*serve)(void) = dlsym(dlopen(path, RTLD_NOW), "plugin_serve");
    if (argc > 3 ? rename(argv[3], argv[2]) : strcmp(argv[1], "kept") != 0 && unlink(argv[2]))
        return 1;
    serve();
    return 0;
}
