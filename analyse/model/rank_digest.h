/*
 * A rank's digest: the tables of schemas/digest.def with their strings, as bytes that do not depend on string ids.
 *
 *   "NPUPSUM\n", then little-endian: u32 format, u32 CRC-32 of the names and types of the tables and columns,
 *   for each table u32 rows and its columns whole, u32 strings and for each u32 length and UTF-8, u32 CRC-32 of it all
 *
 * Strings are numbered from 1 in order of first use.
 */
#ifndef MODEL_RANK_DIGEST_H
#define MODEL_RANK_DIGEST_H

#include "analyse/base/error.h"
#include "analyse/model/profile.h"

#define DIGEST_KEY "summary"
#define DIGEST_FILE "npuanalyse_summary.bin"

/* The names of the tables, parted by spaces. */
extern const char DIGEST_TABLES[];

void digest_encode(const struct profile *profile, struct buffer *out);

/* Whether the bytes are whole, and of this release's layout. If so, `checksum` tells them from others. */
bool digest_check(const struct buffer *bytes, uint32_t *checksum, struct error *error);

/* Takes checked bytes. Makes the tables and the facts in the pool's budget, which owns them. */
bool digest_decode(const struct buffer *bytes, struct memory *memory, struct strings *strings, struct profile *profile,
                   struct error *error);

#endif
