/* What a profile's reader should know before trusting it, and what to do about each thing. */
#ifndef DECODER_MODEL_REMARKS_H
#define DECODER_MODEL_REMARKS_H

#include "decoder/model/profile.h"

enum remark_kind {
    REMARK_LOSS,    /* something is missing; always said on standard error */
    REMARK_WARNING, /* the figures or names are not all that they could be */
    REMARK_HINT,    /* how to read the figures; only the report says it */
};

struct remark {
    enum remark_kind kind;
    const char *text; /* the profile owns it */
};

typedef ARRAY(struct remark) remark_list;

/* free() its items. */
remark_list remarks_on(struct profile *profile);

/* Only those of kind REMARK_LOSS. */
void remarks_on_losses(remark_list *remarks, struct string_pool *strings,
                       const struct losses *losses);

#endif
