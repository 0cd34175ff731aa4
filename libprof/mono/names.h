/*
 * Respells Mono's names as C# and its stack traces do. Only the outermost type keeps its namespace:
 *
 *     N.Tree`1/Node<System.Guid>:Find (int&,single)   N.Tree.Node<Guid>.Find(ref int, float)
 *     (wrapper managed-to-native) N.Libc:getpid ()    N.Libc.getpid() [managed-to-native]
 *     (wrapper dynamic-method) object:Made ()         Made() [dynamic-method]
 */
#ifndef LIBPROF_MONO_NAMES_H
#define LIBPROF_MONO_NAMES_H

#include <stddef.h>

/* What does not fit is left out. */
struct name {
    size_t size;
    char text[1025];
};

/* `full_name` is from mono_method_full_name. `own_name`, the method's alone, is kept as it is. */
void name_method(struct name *name, const char *full_name, const char *own_name);

/* `full_name` is from mono_type_full_name. */
void name_type(struct name *name, const char *full_name);

#endif
