/* Undoes what C# compilers make of async methods, iterators, lambdas and local functions. */
#ifndef DECODER_NAMING_CSHARP_NAMES_H
#define DECODER_NAMING_CSHARP_NAMES_H

/* Roslyn names the classes of async methods and of iterators alike. */
enum machine_kind {
    MACHINE_UNKNOWN,
    MACHINE_ASYNC,
    MACHINE_ITERATOR,
};

/*
 * "Shop.Cart.<Pay>d__3.MoveNext()" gives "Shop.Cart.Pay [async]", to free(). NULL if the method is
 * not one of those.
 */
char *csharp_source_name(const char *name, enum machine_kind kind);

#endif
