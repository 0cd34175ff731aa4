/* unwind_host PLUGIN ARGUMENTS...: runs a plugin's `main`, with its libraries out of global scope.
 */
#include <dlfcn.h>
#include <err.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        errx(1, "%s", dlerror());
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(plugin, "main");
    return run(argc - 1, argv + 1) != 0;
}
