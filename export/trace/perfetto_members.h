/* The names and arguments of a series' events as typed values, where JSON has text. */
#ifndef EXPORT_TRACE_PERFETTO_MEMBERS_H
#define EXPORT_TRACE_PERFETTO_MEMBERS_H

#include "export/trace/timeline_layout.h"

/* A name or an argument of an event, with its values for a batch of rows. */
struct member {
    const struct cell *cell;
    struct value value;
    int64_t batch[BATCH_ROWS];
};

/* The event's name, and then the arguments that this capture has. The caller frees them. */
struct member *members_bind(const struct profile *profile, const struct series *series, size_t *count);
/* Lists the drawn rows among the BATCH_ROWS from `first` on, fetches the members for them, and returns their number. */
size_t members_fetch(const struct layout *layout, const struct series *series, size_t first, struct member *members,
                     size_t member_count, row_id rows[BATCH_ROWS]);
/* Appends the text of a member's value, or its stand-in. */
void member_add_text(struct buffer *out, const struct member *member, int64_t bits);
/* Whether the number that is shown has decimals, and that number. */
bool member_is_real(const struct member *member);
double member_real(const struct member *member, int64_t bits);

#endif
