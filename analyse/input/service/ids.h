/*
 * Brings together the ids that one request has in a server's processes.
 *
 * A link says that an inner id stands for an outer one. It holds in the process that wrote it and, unless the inner id
 * is a mere number, in all others. An id that no arrival has is then cut at its hyphens, from the right, until it is
 * one that an arrival has: with an arrival of cmpl-7, the engine's cmpl-7-0123abcd is that request.
 */
#ifndef INPUT_SERVICE_IDS_H
#define INPUT_SERVICE_IDS_H

#include "analyse/base/text_stream.h"
#include "analyse/model/profile.h"

/* The owner calls request_ids_free. */
struct request_ids {
    struct memory *memory;
    struct byte_map texts;      /* an id's number is that of its entry, whose value says whether an arrival has it */
    struct key_map links;       /* by process and inner id */
    row_id *rows;               /* for each number, once it was asked for: its row of service_id */
    bool has_suffixes;          /* some id is an arrival's with vLLM's random suffix */
    bool has_suffixed_arrivals; /* some arrival's id ends like that itself */
};

struct request_ids request_ids_empty(struct memory *memory);
void request_ids_free(struct request_ids *ids);

uint32_t request_ids_number(struct request_ids *ids, struct text_span text);
void request_ids_note_arrival(struct request_ids *ids, struct text_span text);
void request_ids_link(struct request_ids *ids, row_id process, uint32_t inner, uint32_t outer);

/* When all rows are read: the row of service_id for a number as a process used it. Adds the row if it is new. */
row_id request_ids_resolve(struct request_ids *ids, struct profile *profile, row_id process, uint32_t number);

#endif
