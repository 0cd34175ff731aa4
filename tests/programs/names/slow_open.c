/* Preloaded: a look at app.debug makes the file $SLOW_OPEN_GATE, and waits until that is gone. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int stat(const char *path, struct stat *status)
{
    static int waited;
    const char *gate = getenv("SLOW_OPEN_GATE");
    if (gate && strstr(path, "/app.debug") && !waited++) {
        close(creat(gate, 0600));
        while (!access(gate, F_OK))
            usleep(10000);
    }
    return fstatat(AT_FDCWD, path, status, 0);
}
