/* Ever shorter names for a function, for frames that are too narrow for its whole name. */
#ifndef DECODER_HTML_LABEL_H
#define DECODER_HTML_LABEL_H

#include "decoder/model/profile.h"

/* Escaped as by text_fit. Nameless code keeps only its address: its colour shows the module. */
struct label {
    char *brief;       /* "Parser::read"; free() it */
    const char *least; /* "read": the end of `brief` */
};

struct label label_of(const struct profile_function *function);

#endif
