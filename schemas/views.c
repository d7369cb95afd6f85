#include "schemas/views.h"

#include "schemas/accounting.h"
#include "schemas/capture_format.h"
#include "schemas/codes.h"

/* Cells list only the members that they need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#include "schemas/views/notes.def"

#include "schemas/views/cluster.def"
#include "schemas/views/csv.def"
#include "schemas/views/csv_collected.def"

const struct trace_view TRACE_VIEWS[] = {
#include "schemas/views/trace.def"
#include "schemas/views/trace_collected.def"
#include "schemas/views/trace_samplers.def"
    {{NULL}}};

/* A database is loaded in this order, so the tables that are ready soonest come first. */
const struct db_view PROFILE_DB_VIEWS[] = {
#include "schemas/views/profile_db.def"
#include "schemas/views/profile_db_collected.def"
#include "schemas/views/profile_db_samplers.def"
    {NULL}};

const struct db_view ANALYSIS_DB_VIEWS[] = {
#include "schemas/views/analysis_db.def"
#include "schemas/views/analysis_db_findings.def"
    {NULL}};

#include "schemas/views/csv_samplers.def"
#include "schemas/views/msprof.def"
