/* The lines of --check, which are meant for a bug report. */
#ifndef COLLECT_SUPERVISOR_CHECK_REPORT_H
#define COLLECT_SUPERVISOR_CHECK_REPORT_H

#include "collect/supervisor/options.h"

/* Prints `text` on one line, with this host's name and every path left out. */
void report_line(const struct options *options, const char *subject, const char *verdict, const char *text);

/* Of this program, the system, the driver, CANN and mspti. */
void report_versions(const struct options *options);

bool cann_has(const char *library);

#endif
