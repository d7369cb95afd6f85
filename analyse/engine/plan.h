/*
 * Runs the passes that some outputs need, and the steps of those outputs, as many at a time as there are threads.
 * A table is freed after its last reader, and what reads tables goes before what decodes new ones, so that few are
 * alive at once. Otherwise, what the first output needs is started first.
 */
#ifndef ENGINE_PLAN_H
#define ENGINE_PLAN_H

#include "analyse/engine/catalogue.h"

struct plan_request {
    const struct capture *capture;
    struct export *exports; /* with their outputs and paths set; afterwards each sink says whether it was created */
    size_t export_count;
    const char *kept_tables; /* also made, and left in the profile */
    unsigned threads;
    /* Called from any thread after each item, with its name, its CPU time and the share of items done. May be NULL. */
    void (*item_done)(void *context, const char *name, double seconds, double share);
    void *context;
    /*
     * NULL leaves the items untimed. Otherwise it gets the cost of the whole plan, and `item_done` is called once more
     * for each item on the longest chain, as chain.NAME, with its part of that.
     */
    struct work_cost *cost;
};

/* Fills in the profile, which the caller then gives to profile_free, also after a failure. */
bool plan_run(const struct plan_request *request, struct profile *profile, struct error *error);
void profile_free(struct profile *profile);

#endif
