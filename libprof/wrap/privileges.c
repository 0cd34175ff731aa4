/* A worker that gives up its user or its root could no longer reach profd, so it connects first. */
#include "libprof/control.h"
#include "libprof/next.h"
#include "libprof/signal/modules/modules.h"

WRAPPER(int, setuid, uid_t user)
{
    control_connect();
    return NEXT(setuid)(user);
}

WRAPPER(int, setreuid, uid_t real, uid_t effective)
{
    control_connect();
    return NEXT(setreuid)(real, effective);
}

WRAPPER(int, setresuid, uid_t real, uid_t effective, uid_t saved)
{
    control_connect();
    return NEXT(setresuid)(real, effective, saved);
}

WRAPPER(int, chroot, const char *path)
{
    if (control_connect())
        modules_identify_loaded();
    return NEXT(chroot)(path);
}
