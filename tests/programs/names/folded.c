/* Two functions with the same code, for a linker to fold, and a function with an alias. */
volatile long sink;

__attribute__((noinline)) void audit(long count)
{
    for (long i = 0; i < count; i++)
        sink += i * i;
}

__attribute__((noinline)) void render(long count)
{
    for (long i = 0; i < count; i++)
        sink += i * i;
}

__attribute__((noinline)) void draw(long count)
{
    sink = count;
}

void paint(long count) __attribute__((weak, alias("draw")));

int main(int argc, char **argv)
{
    (void)argv;
    audit(argc);
    render(argc);
    draw(argc);
    return 0;
}
