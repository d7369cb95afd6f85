/* A device's memory over time. */
#ifndef MEMORY_SLICES_H
#define MEMORY_SLICES_H

#include "analyse/base/intervals.h"
#include "analyse/memory/blocks.h"

/*
 * Adds a device's rows of memory_slice for a window that includes its end, and what peak_share says of CANN's parts.
 * Sets the peak's figures for CANN and the process.
 */
void add_slices(struct profile *profile, struct interval window, struct memory_peak_row *peak);

#endif
