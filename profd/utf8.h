/* Makes a client's text fit for JSON. */
#ifndef PROFD_UTF8_H
#define PROFD_UTF8_H

#include "common/bytes.h"

/* A string to free. Invalid UTF-8 becomes U+FFFD, and a NUL ends the text. */
char *utf8_repaired(struct bytes bytes);

#endif
