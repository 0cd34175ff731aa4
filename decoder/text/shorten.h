/* Shortens the name of a C++, Rust or .NET function, giving up first what says least. */
#ifndef DECODER_TEXT_SHORTEN_H
#define DECODER_TEXT_SHORTEN_H

#include <stdbool.h>

/*
 * One step, in place: nested template arguments, then parameters, the other template arguments,
 * and the outermost scope. False once only a class and a method are left.
 */
bool shorten_name(char *name);

#endif
