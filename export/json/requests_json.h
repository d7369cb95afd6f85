/* A server, its requests and its batches as JSON. What is not known is null. */
#ifndef EXPORT_JSON_REQUESTS_JSON_H
#define EXPORT_JSON_REQUESTS_JSON_H

#include "analyse/model/request_parts.h"

#include <stdio.h>

#define SERVER_TABLES "server latency batch_summary"

/* The headline figures, from those tables, of which `server` must have its row. A new reference. */
json_t *describe_server(const struct profile *profile);
/* Adds the mean device time of each class of batch, the mean parts of a request, and the slowest requests. */
void add_explanation(json_t *server, const struct profile *profile, const struct explanation *explanation);

/* Lists of millions are written as text. Each item follows a comma, unless it is the first. */
struct json_list {
    struct buffer text;
    FILE *out; /* takes the text as it grows; may be NULL */
    size_t count;
};

/* `server` is its index in "servers". */
void list_requests(struct json_list *list, const struct profile *profile, const struct explanation *explanation,
                   size_t server);
void list_batches(struct json_list *list, const struct profile *profile, const struct explanation *explanation,
                  size_t server);
/* Writes the text so far, and forgets it. */
void json_list_drain(struct json_list *list, FILE *out);

#endif
