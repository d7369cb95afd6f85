/*
 * A rank's digest: the tables of schemas/digest.def, packed, as bytes that do not depend on string ids.
 * docs/stored-formats.md has the layout.
 */
#ifndef MODEL_RANK_DIGEST_H
#define MODEL_RANK_DIGEST_H

#include "analyse/base/error.h"
#include "analyse/model/job.h"

#define DIGEST_KEY "summary"
#define DIGEST_FILE "npuanalyse_summary.bin"

/* The names of the tables, parted by spaces. */
extern const char DIGEST_TABLES[];

void digest_encode(const struct profile *profile, struct buffer *out);

/* Whether the bytes are whole, and of this release's layout. If so, `checksum` tells them from others. */
bool digest_check(const struct buffer *bytes, uint32_t *checksum, struct error *error);

/* What the digests of one run share. They lie in large blocks, which can spill; the budget owns them. */
struct digest_store {
    struct strings *strings;
    struct arena tables, packed;
};

struct digest_store digest_store_create(struct memory *memory);

/* Takes checked bytes, which it does not keep. Sets the rank's profile and packed tables. */
bool digest_decode(const struct buffer *bytes, struct digest_store *store, struct job_rank *rank, struct error *error);

#endif
