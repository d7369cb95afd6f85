/* The one table of chips. */
#ifndef CAPTURE_CHIPS_H
#define CAPTURE_CHIPS_H

#include "analyse/base/error.h"
#include "analyse/model/facts.h"

/* Takes info.json's platform_version. An unknown one gives NULL, and an error that lists those that are known. */
const struct chip *chip_for_platform(const char *platform, struct error *error);
/* By its name in the vendor's database; NULL if it is unknown. */
const struct chip *chip_named(const char *name);

#endif
