/* Gives each file that is named to a fuzz target, without libFuzzer. */
#include "tests/fuzz/target.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        err(1, "%s", path);
    size_t size = status.st_size;
    uint8_t *data = malloc(size);
    if (!data || fread(data, 1, size, file) != size)
        err(1, "%s", path);
    fclose(file);
    fprintf(stderr, "replaying %s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    for (int index = 1; index < argc; index++)
        replay(argv[index]);
    return 0;
}
