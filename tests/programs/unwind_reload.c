/*
 * unwind_reload PATH FIRST SECOND: works in one library, unloads it, and works in the other, in
 * turn. Each is loaded through a link at PATH. It prints each one's CPU time and last address.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#define ROUNDS 4

struct visits {
    double seconds;
    unsigned long address;
};

__attribute__((noinline)) void visit(const char *link, const char *target, double seconds,
                                     struct visits *visits)
{
    unlink(link);
    void *library = symlink(target, link) == 0 ? dlopen(link, RTLD_NOW) : NULL;
    if (!library)
        errx(1, "cannot load %s", target);
    double (*const *work)(double) = dlsym(library, "work");
    visits->address = (unsigned long)*work;
    visits->seconds += (*work)(seconds);
    dlclose(library);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct visits first = {0}, second = {0};
    for (int round = 0; round < ROUNDS; round++) {
        visit(argv[1], argv[2], 0.09, &first);
        visit(argv[1], argv[3], 0.03, &second);
    }
    printf("{\"first\": %f, \"second\": %f, \"same_address\": %d}\n", first.seconds, second.seconds,
           first.address == second.address);
}
