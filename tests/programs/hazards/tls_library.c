/* A library whose thread-local storage is allocated at first use. */
static __thread int touches[256];

int touch(void)
{
    return ++touches[0];
}
