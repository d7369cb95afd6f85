/* A whole run: finds the captures, has those analysed that need it, merges each job, and sums up. */
#ifndef ENGINE_RUN_H
#define ENGINE_RUN_H

#include "analyse/engine/listener.h"
#include "analyse/engine/write_findings.h"

/* Partial: outputs were written, but data was damaged or something failed. The listener has been told what. */
enum run_status { STATUS_COMPLETE, STATUS_PARTIAL, STATUS_FAILED };

enum run_status analyse_folder(struct memory *memory, const struct run_options *options,
                               const struct listener *listener);

#endif
