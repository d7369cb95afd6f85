/* What each row of a server's database means, for vLLM, SGLang and MindIE. Rows of any other name are skipped. */
#ifndef INPUT_SERVICE_ROWS_H
#define INPUT_SERVICE_ROWS_H

#include "analyse/input/service/ids.h"
#include "analyse/input/service/message.h"

/* The row that is being read. The tables get the numbers of `ids`, which the caller resolves at the end. */
struct service_reader {
    struct profile *profile;
    struct request_ids ids;
    struct string_cache names;
    struct buffer scratch;
    row_id process;
    uint32_t thread;
    int64_t start, end;
    struct text_span name;
    struct message message;
};

struct row_meaning {
    const char *name;
    void (*take)(struct service_reader *reader, unsigned detail);
    unsigned detail;
    bool is_of_batch;
};

/* NULL for a row that no output needs. */
const struct row_meaning *meaning_of_row(struct text_span name, struct text_span domain);

#endif
