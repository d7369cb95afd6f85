/* The most that a device can do. */
#ifndef KERNELS_ROOFS_H
#define KERNELS_ROOFS_H

#include "analyse/model/profile.h"

/* Reads roof. Nothing is known of a device that is not in it. */
struct roof_row roof_of_device(const struct profile *profile, uint32_t device);

/* The roof in 16 bits by the cores and their clock, whatever an option says. None if they are not known. */
double tflops_of_cores(const struct roof_row *roof);
/* The roof of a precision over that of 16 bits, or none. */
double speed_of_precision(const struct profile *profile, const struct roof_row *roof, enum precision precision);

#endif
