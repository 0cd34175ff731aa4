/* Code of each kind that gets a name: exported, private, inlined, cloned, and called by stubs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile unsigned sink;

static inline __attribute__((always_inline)) void innermost(unsigned value)
{
    sink = sink * 31 + value;
}

static inline __attribute__((always_inline)) void middle(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        innermost(i);
}

static __attribute__((noinline)) void private_function(unsigned rounds, unsigned unused)
{
    middle(rounds + unused);
    if (sink == 1)
        abort(); /* gcc moves this to private_function.cold */
}

void exported_function(const char *text);

__attribute__((noinline)) void exported_function(const char *text)
{
    private_function(strlen(text), 0);
    puts(text);
}

int main(int argc, char **argv)
{
    exported_function(argv[argc - 1]);
    return 0;
}
