/*
 * Formats rows as text. A writer describes one row as literals and values; the emitter then runs that description
 * over the selected rows, in parallel chunks. Start with emitter_for; the owner calls emitter_free.
 */
#ifndef EXPORT_CORE_EMITTER_H
#define EXPORT_CORE_EMITTER_H

#include "export/core/batch_text.h"
#include "export/core/rows.h"
#include "export/core/sink.h"

struct emitter {
    const struct profile *profile;
    struct row_format format;
    size_t pending; /* where the literal that no field owns yet begins */
};

struct emitter emitter_for(const struct profile *profile, enum spelling spelling);
void emitter_free(struct emitter *emitter);

/* Text that is already right for the format. */
void emitter_literal(struct emitter *emitter, const char *text);
/* `absent` stands in for a missing value, and takes the place of `before` and `after` too. */
void emitter_value(struct emitter *emitter, const char *before, struct value value, const char *after,
                   const char *absent);

bool emitter_write(struct emitter *emitter, const struct rows *rows, struct sink *sink, struct error *error);

#endif
