/* Decides whether two functions of one name and one module path are the same function. */
#ifndef DECODER_NAMING_NAMESAKES_H
#define DECODER_NAMING_NAMESAKES_H

#include "decoder/model/profile.h"

/* A zeroed one is empty. It knows of every function that the profile gains while it is in use. */
struct namesakes {
    struct intern_table index; /* of names, each with its module's path */
    ARRAY(uint32_t) firsts;    /* the first function of each */
    ARRAY(struct sighting) sightings;
};

/* Gives the function's index in the profile, and adds it there if it is new. */
uint32_t namesakes_enter(struct namesakes *namesakes, struct profile *profile,
                         const struct profile_function *function);

/* Sets the qualifier of each function that has a namesake, and frees all. */
void namesakes_finish(struct namesakes *namesakes, struct profile *profile);

#endif
