/*
 * The attributes of one row of a server's database, read in one pass and without a copy. The text is a JSON object, or
 * its members without the braces; commas may trail.
 */
#ifndef INPUT_SERVICE_MESSAGE_H
#define INPUT_SERVICE_MESSAGE_H

#include "analyse/base/json_stream.h"

#define SERVICE_ATTRIBUTES(X)           \
    X(NAME, "name")                     \
    X(DOMAIN, "domain")                 \
    X(FROM, "from")                     \
    X(TO, "to")                         \
    X(PROMPT_TOKENS, "recvTokenSize=")  \
    X(OUTPUT_TOKENS, "replyTokenSize=") \
    X(QUEUE, "scope#QueueName")         \
    X(STATUS, "status")                 \
    X(STREAM, "stream")                 \
    X(END_FLAG, "endFlag")              \
    X(BATCH_CODE, "batchType")          \
    X(BATCH_TYPE, "batch_type")         \
    X(DP_RANK, "dp_rank")               \
    X(TOTAL_BLOCKS, "TotalBlocks=")     \
    X(FREE_BLOCKS, "FreeBlocks=")       \
    X(DEVICE_BLOCKS, "deviceBlock=")    \
    X(NEW_BLOCKS, "AllocatedBlocks=")   \
    X(USAGE, "UsagePercent=")           \
    X(CACHE_HIT, "hitCache")            \
    X(HIT_RATE, "hitRate=")

#define ATTRIBUTE(id, key) ATTRIBUTE_##id,
enum attribute { SERVICE_ATTRIBUTES(ATTRIBUTE) ATTRIBUTE_COUNT };
#undef ATTRIBUTE

/* A request that the row names. The counts are NO_ID where it gives none. */
struct mention {
    struct text_span id; /* as it is spelled */
    uint32_t iteration, type, tokens, prompt, computed;
};

/* Start with (struct message){.memory = memory}; the owner calls message_free. It points into the text that was read.
 */
struct message {
    struct memory *memory;
    struct text_span values[ATTRIBUTE_COUNT]; /* as they are spelled; empty where they are missing */
    struct mention *mentions;
    size_t mention_count, mention_capacity;
};

/* False if the text cannot be read; the message then means nothing. */
bool message_read(struct message *message, struct text_span text);
void message_free(struct message *message);

static inline bool message_has(const struct message *message, enum attribute attribute)
{
    return message->values[attribute].at != message->values[attribute].end;
}

/* A whole number from 0 to 2^31, or one in quotes; else NO_ID. */
uint32_t count_in(struct text_span value);

#endif
