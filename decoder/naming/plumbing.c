#include "decoder/naming/plumbing.h"

#include <string.h>

/* Each is the start of a demangled name. */
static const char *const allocating[] = {
    "operator new",
    "std::allocator<",
    "std::allocator_traits<",
    "std::__new_allocator<",
    "__gnu_cxx::new_allocator<",
    "std::_Vector_base<",
    "std::__1::allocator",
    "std::__1::__libcpp_",
    "__rust_alloc",
    "__rust_realloc",
    "__rdl_",
    "__rustc::__r",
    "alloc::alloc::",
    "<alloc::alloc::Global",
    "alloc::raw_vec::",
    "std::sys::unix::alloc::",
    "std::sys::alloc::",
    NULL,
};

static const char *const locking[] = {
    "__gthread_",
    "std::__glibcxx_rwlock_",
    "std::mutex::",
    "std::recursive_mutex::",
    "std::timed_mutex::",
    "std::shared_mutex::",
    "std::shared_timed_mutex::",
    "std::__shared_mutex_pthread::",
    "std::lock_guard<",
    "std::scoped_lock<",
    "std::unique_lock<",
    "std::shared_lock<",
    "std::__1::mutex::",
    NULL,
};

static bool begins_with_any(const char *name, const char *const *starts)
{
    for (; *starts; starts++) {
        if (!strncmp(name, *starts, strlen(*starts)))
            return true;
    }
    return false;
}

size_t plumbing_depth(enum metric metric, const struct symbol_chain *chain)
{
    const char *const *starts = metric_info(metric)->quantity == &quantity_memory  ? allocating
                                : metric == METRIC_LOCK || metric == METRIC_HOLDER ? locking
                                                                                   : NULL;
    size_t depth = 0;
    while (starts && depth < chain->depth && begins_with_any(chain->frames[depth].name, starts))
        depth++;
    return depth;
}
