#include "libprof/dormancy.h"

#include "libprof/actions.h"
#include "libprof/control.h"
#include "libprof/sampling_signal.h"
#include "libprof/seccomp_filter.h"
#include "libprof/signal/modules/permanent.h"
#include "libprof/signal/program/signal_stack.h"

#include <link.h>
#include <sys/inotify.h>

/* Weak, so that musl, which lacks it, can load us. */
#pragma weak _r_debug

/* These sanitizers would see our handler's reads and writes, and take them for the program's. */
extern __attribute__((weak)) void __tsan_init(void), __msan_init(void), __hwasan_init(void),
    dfsan_set_label(void);

static _Atomic bool in_sandbox, is_inherited;

static bool has_sanitizer(void)
{
    /*
     * A sanitizer that is linked statically may export none of those symbols. It is then recognised
     * by the libc functions that it replaces.
     */
    return __tsan_init || __msan_init || __hwasan_init || dfsan_set_label ||
           (!permanent_holds(PERMANENT_LIBC, (uintptr_t)inotify_init) &&
            !permanent_holds(PERMANENT_LIBC, (uintptr_t)memcpy));
}

/* A program that needs no library, as Go without cgo, sets up its threads and signals by itself. */
static bool needs_no_library(void)
{
    const Elf64_Dyn *entry = _r_debug.r_map ? _r_debug.r_map->l_ld : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != DT_NEEDED)
        entry++;
    return entry && entry->d_tag == DT_NULL;
}

bool dormancy_is_needed(enum obstacle *reason)
{
    *reason = has_sanitizer() ? OBSTACLE_SANITIZER : OBSTACLE_OWN_RUNTIME;
    return *reason == OBSTACLE_SANITIZER || needs_no_library();
}

static void give_signals_back(bool clocks_have_run, struct section *section)
{
    sampling_signal_release(clocks_have_run, section);
    if (current_thread)
        signal_stack_take_back(current_thread);
    if (wrappers_are_reached)
        actions_refresh_all();
}

/*
 * The child of a bare clone has no clock and no ring to stop. A lock that it finds held was copied
 * from its parent, and nobody will release it.
 */
static void stand_down_in_bare_clone(void)
{
    if (state_go_dormant() == STATE_DORMANT)
        return;
    struct section section = {.mask = mask_change(SIG_BLOCK, ALL_SIGNALS), .saved_errno = errno};
    unlock(&actions_lock);
    give_signals_back(false, &section);
    mask_change(SIG_SETMASK, section.mask);
    errno = section.saved_errno;
}

static void stand_down(enum obstacle reason)
{
    ENTER_SECTION();
    enum state before = sections_close();
    if (before == STATE_DORMANT)
        return;
    in_sandbox = reason == OBSTACLE_SECCOMP;
    if (before != STATE_IDLE) {
        run_note_obstacle(reason, 0);
        control_end_run();
    }
    give_signals_back(true, &section);
    sections_closed();
}

void dormancy_enter(enum obstacle reason)
{
    if (in_bare_clone())
        stand_down_in_bare_clone();
    else
        stand_down(reason);
    /* Another thread may have begun to stand down first, and may not have finished. */
    sections_await_closing();
}

void dormancy_enter_sandbox(uintptr_t program)
{
    if (settings.samples_in_sandbox)
        return;
    /* Reading the filter safely takes system calls, which an earlier filter may forbid. */
    if (!dormancy_is_inherited() && !seccomp_filter_spares_us(program) && !vfork_child_go_dormant())
        is_inherited = true;
    dormancy_enter(OBSTACLE_SECCOMP);
}

void dormancy_inherit(void)
{
    is_inherited = true;
    state_go_dormant();
}

bool dormancy_is_inherited(void)
{
    return is_inherited || in_dormant_vfork_child();
}

bool dormancy_leave_sandbox(void)
{
    return atomic_exchange(&in_sandbox, false) && state_change(STATE_DORMANT, STATE_IDLE);
}
