#include "schemas/views.h"

#include "schemas/accounting.h"
#include "schemas/capture_format.h"
#include "schemas/codes.h"
#include "schemas/path.h"
#include "schemas/serving.h"

/* Cells list only the members that they need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* The order of the includes is that of the output. */
/* clang-format off */
#include "schemas/views/vendor/cluster.def"
#include "schemas/views/vendor/csv.def"
#include "schemas/views/own/csv.def"
#include "schemas/views/own/path_trace.def"

const struct trace_view TRACE_VIEWS[] = {
#include "schemas/views/vendor/trace.def"
#include "schemas/views/own/trace.def"
#include "schemas/views/own/service_trace.def"
#include "schemas/views/vendor/trace_samplers.def"
#include "schemas/views/vendor/trace_iterations.def"
#include "schemas/views/vendor/trace_host_system.def"
    {{NULL}}};

/* A database is loaded in this order, so the tables that are ready soonest come first. */
const struct db_view PROFILE_DB_VIEWS[] = {
#include "schemas/views/vendor/profile_db.def"
#include "schemas/views/own/profile_db.def"
#include "schemas/views/vendor/profile_db_samplers.def"
#include "schemas/views/vendor/profile_db_host_system.def"
    {NULL}};

const struct db_view ANALYSIS_DB_VIEWS[] = {
#include "schemas/views/vendor/analysis_db.def"
#include "schemas/views/own/analysis_db.def"
    {NULL}};

#include "schemas/views/vendor/csv_samplers.def"
#include "schemas/views/vendor/csv_host_system.def"
#include "schemas/views/vendor/graphs.def"
#include "schemas/views/vendor/msprof.def"
