/* Orders the nodes of a graph so that each comes behind its causes. */
#ifndef MODEL_CAUSAL_ORDER_H
#define MODEL_CAUSAL_ORDER_H

#include "analyse/model/table.h"

/*
 * The causes of node n are causes[firsts[n]] up to causes[firsts[n + 1]]. One that would close a circle is set to
 * NO_ROW. Nodes keep the order of `preferred` as far as their causes allow. The caller frees the result.
 */
row_id *causal_order(struct memory *memory, const row_id *preferred, row_id count, const row_id *firsts,
                     row_id *causes);

#endif
