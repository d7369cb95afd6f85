/* What a file format of the timeline provides. Both draw the same layout. */
#ifndef EXPORT_TRACE_TIMELINE_FORMAT_H
#define EXPORT_TRACE_TIMELINE_FORMAT_H

#include "export/trace/timeline.h"
#include "export/trace/timeline_layout.h"

struct timeline_format {
    track_announcer *announce;
    /* `names` is what `announce` made. The timeline's counts are still those of the earlier ranks. */
    bool (*write_layout)(struct timeline *timeline, const struct layout *layout, const struct buffer *names,
                         struct error *error);
    /* `about` is a JSON object. */
    void (*add_closing)(struct buffer *out, const char *about);
};

#endif
