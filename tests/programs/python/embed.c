/* Loads the interpreter late, as a plug-in host or a frozen program does, and runs it. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    int (*run)(int, char **) = library ? dlsym(library, "Py_BytesMain") : NULL;
    argv[1] = argv[0];
    return run ? run(argc - 1, argv + 1) : 2;
}
