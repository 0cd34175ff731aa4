/* The tree views: who calls whom, with small branches folded. */
#ifndef DECODER_VIEWS_TREE_H
#define DECODER_VIEWS_TREE_H

#include "decoder/model/call_tree.h"
#include "decoder/views/flat.h"

/* `title` heads the column of names. Small is measured against the tree, not the whole profile. */
void tree_print(struct profile *profile, const struct call_tree *tree,
                enum call_direction direction, const char *title, const struct folding *folding);

#endif
