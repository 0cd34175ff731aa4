/* Names the class of an object as C# would. */
#ifndef LIBPROF_MONO_CLASSES_H
#define LIBPROF_MONO_CLASSES_H

#include "libprof/mono/names.h"

#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/object.h>

static inline void name_class_of(struct name *name, MonoObject *object)
{
    char *full_name = mono_type_full_name(mono_class_get_type(mono_object_get_class(object)));
    name_type(name, full_name);
    mono_free(full_name);
}

#endif
