/* The answer of npuanalyse requests, from the objects that requests_json.h makes of servers. */
#ifndef EXPORT_TERMINAL_REQUESTS_TEXT_H
#define EXPORT_TERMINAL_REQUESTS_TEXT_H

#include "analyse/base/memory.h"

#include <jansson.h>
#include <stdio.h>

void print_servers(struct memory *memory, FILE *out, const json_t *servers);

#endif
