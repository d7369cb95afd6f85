/*
 * The processes and threads of one rank in a timeline. A thread is a thread as the views name it. It is drawn as one
 * track, and as further ones for the slices that would overlap there without nesting. All get new small numbers.
 */
#ifndef EXPORT_TRACE_TIMELINE_TRACKS_H
#define EXPORT_TRACE_TIMELINE_TRACKS_H

#include "export/core/rows.h"

struct track_process {
    string_id name; /* NO_STRING until a view names it */
    unsigned layer;
    int64_t device; /* NO_INTEGER on the host */
    uint32_t number;
};

struct view_thread {
    row_id process;
    uint32_t thread;
    uint8_t role; /* 0, or a kind of slice that is kept apart from the thread's others */
    bool is_flat; /* what runs on a device never holds other work */
    string_id name;
    int64_t order;
    row_id first_track; /* NO_ROW while it is empty */
};

struct track {
    row_id view_thread, next; /* the next track of the thread, or NO_ROW */
    bool has_slices;
    int64_t *open_ends; /* of the slices that have begun, the outermost first */
    size_t depth, capacity;
    row_id latest; /* the slice that began last */
};

/* Start with tracks_empty; the owner calls tracks_free. */
struct tracks {
    const struct profile *profile;
    struct key_map process_rows, view_thread_rows;
    struct track_process *processes;
    struct view_thread *view_threads;
    struct track *items;
    size_t count, capacity, process_capacity, view_thread_capacity;
    uint32_t *pids, *tids; /* for each track, after tracks_number */
};

struct tracks tracks_empty(const struct profile *profile);
void tracks_free(struct tracks *tracks);

/* Gives the thread of each row: that of the event or, if that is NULL or has none of its own, that of the view. */
void tracks_find_view_threads(struct tracks *tracks, const struct trace_view *view, const struct event *event,
                              const row_id *rows, size_t count, row_id *view_threads);
/* The thread's track behind `previous`, or its first for NO_ROW. It is made if need be, which moves the items. */
row_id tracks_next(struct tracks *tracks, row_id view_thread, row_id previous);

/* Appends what names a thread or, if the two numbers are equal, a process. */
typedef void track_announcer(struct buffer *out, uint32_t pid, uint32_t tid, const struct string *name);
/* Numbers what is in use from `*next_number` on, and announces it. */
void tracks_number(struct tracks *tracks, const char *label, uint32_t *next_number, track_announcer *announce,
                   struct buffer *out);

#endif
