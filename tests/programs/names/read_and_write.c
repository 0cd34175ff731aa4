/* Spends its time in read and in write of the library that it is given. Prints the seconds of each.
 */
#include "burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    __typeof__(read) *read = dlsym(library, "read");
    __typeof__(write) *write = dlsym(library, "write");
    static char buffer[1 << 20];
    int source = open("/dev/zero", O_RDONLY), target = memfd_create("written", 0);
    double start = thread_seconds(), middle = start, end = start;
    while (middle - start < 0.3 && read(source, buffer, sizeof buffer) > 0)
        middle = end = thread_seconds();
    while (end - middle < 0.15 && !lseek(target, 0, SEEK_SET) &&
           write(target, buffer, sizeof buffer) > 0)
        end = thread_seconds();
    printf("%f %f\n", middle - start, end - middle);
    return 0;
}
