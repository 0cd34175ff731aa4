/* The secret that prof push signs in with. It is never an argument, where ps would show it. */
#ifndef DECODER_EXPORT_PUSH_CREDENTIALS_H
#define DECODER_EXPORT_PUSH_CREDENTIALS_H

#define CREDENTIALS_VARIABLE "PROF_PUSH_CREDENTIALS"

/*
 * USER:PASSWORD or a token, from the file or else from the variable. NULL if `path` is NULL and
 * the variable is unset or empty. Exits if they are malformed. free() it.
 */
char *credentials_load(const char *path);

#endif
