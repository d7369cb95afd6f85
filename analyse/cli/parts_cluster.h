/* The functions that passes_cluster.def and outputs_cluster.def name. */
#include "analyse/model/saved.h"
#include "analyse/report/jobs.h"
#include "export/cluster.h"
