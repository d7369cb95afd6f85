/* Sums the time of a rule by its place in the user's code. */
#ifndef ADVICE_PLACES_H
#define ADVICE_PLACES_H

#include "analyse/advice/advisor.h"

/* The owner calls places_free. */
struct places {
    const struct advisor *advisor;
    struct advice_place_table *sums; /* of the current rule, in ns */
    struct byte_map rows;
    struct key_map lines, forward_ops, is_operator, functions, sequences;
};

struct places places_for(const struct advisor *advisor);
void charge_place(struct places *places, struct origin origin, int64_t time);
/* Moves the costliest places to the table advice_place, and forgets all. */
void keep_places(struct places *places, enum rule_id rule);
void places_free(struct places *places);

#endif
