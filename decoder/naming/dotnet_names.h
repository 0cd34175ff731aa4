/* The names in .NET's perf maps, which are signatures in IL's syntax with the JIT's tier at the
 * end. */
#ifndef DECODER_NAMING_DOTNET_NAMES_H
#define DECODER_NAMING_DOTNET_NAMES_H

#include "common/bytes.h"

struct dotnet_method {
    char *name;             /* as C# writes it: "Shop.Cart.Add(List<long>)"; free() it */
    struct bytes assembly;  /* this and the rest are parts of the text */
    struct bytes signature; /* all but the tier */
    struct bytes result;    /* the type that it returns */
};

/* False if the text is no such name. */
bool dotnet_method_parse(const char *text, struct dotnet_method *method);

#endif
