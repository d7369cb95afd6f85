/* What a decoder, which turns raw bytes into tables, works with. */
#ifndef CAPTURE_DECODER_H
#define CAPTURE_DECODER_H

#include "analyse/capture/reader.h"
#include "analyse/model/host_rows.h"
#include "analyse/model/passes.h"

static inline string_id cache_span(struct string_cache *cache, struct text_span text)
{
    return string_cache_add(cache, text.at, span_length(text));
}

#endif
