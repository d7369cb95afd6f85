/* What the decoders of what npucollect records share. */
#ifndef INPUT_COLLECTED_DECODERS_H
#define INPUT_COLLECTED_DECODERS_H

#include "analyse/capture/decoder.h"
#include "analyse/input/collected/reader.h"

/* Adds the rows of the vendor sampler's files to network_reading and network_counter. */
void read_hccn_csv_files(const struct capture *capture, struct profile *profile);

#endif
