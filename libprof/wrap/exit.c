/* These ways to exit run no destructor, so the last samples would not be sent. */
#include "libprof/lifetime.h"
#include "libprof/next.h"

#include <stdlib.h>
#include <unistd.h>

#define EXIT_WRAPPER(name)                                                                         \
    WRAPPER(void, name, int status)                                                                \
    {                                                                                              \
        library_before_exit();                                                                     \
        NEXT(name)(status);                                                                        \
    }

EXIT_WRAPPER(_exit)
EXIT_WRAPPER(_Exit)
EXIT_WRAPPER(quick_exit)
