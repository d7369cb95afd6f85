/* The small summary that each capture leaves in its manifest. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "analyse/model/profile.h"

/* What a full analysis keeps for it. With --only they are not made, and the summary is shorter. */
#define SUMMARY_TABLES "top_kernel"

/* A new object. Call it after the last pass. */
json_t *summarise_capture(const struct profile *profile);

#endif
