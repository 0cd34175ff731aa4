/* unwind_vanished HOW PLUGIN: loads the plugin, puts its file out of reach, and then runs it. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *how = argv[1], *path = argv[2];
    char link[32];
    int memfd = -1;
    if (strstr(how, "memfd")) {
        memfd = memfd_create("plugin", 0);
        sendfile(memfd, open(path, O_RDONLY), NULL, INT_MAX);
        snprintf(link, sizeof link, "/proc/self/fd/%d", memfd);
    }
    void *plugin = dlopen(memfd >= 0 ? link : path, RTLD_NOW);
    if (!plugin)
        errx(1, "%s", dlerror());
    unlink(path);
    if (!strcmp(how, "closed-memfd"))
        close(memfd);
    if (!strcmp(how, "replaced") && symlink("/proc/self/exe", path) != 0)
        err(1, "symlink");
    if (!strcmp(how, "chroot") && chroot("/proc/self/fdinfo") != 0)
        err(1, "chroot");
    double (**work)(double seconds) = dlsym(plugin, "work");
    return (*work)(0.3) < 0.3;
}
