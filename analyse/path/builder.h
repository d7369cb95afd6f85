/*
 * What the stages of the pass path_graph share. They run in the order of their declarations.
 *
 * A lane is a sequence of moments: the program, a task queue's thread, or a stream. The stages add moments in any
 * order, each with what its lane did just before it, and the dependencies between lanes. settle_dependencies then
 * orders the lanes, and gives every dependency its duration. All times are on the host's clock.
 */
#ifndef PATH_BUILDER_H
#define PATH_BUILDER_H

#include "analyse/rank/accounting.h"

/* In moment.work, besides the rows of work_label. */
enum lane_state {
    LANE_WAITS = NO_ROW,            /* it had nothing to do until all that the moment depends on had come */
    LANE_WAITS_UNSEEN = NO_ROW - 1, /* the same, but for a launch that was not recorded */
    LANE_RUNS_PROGRAM = NO_ROW - 2,
    LANE_MEETS = NO_ROW - 3, /* it was in a collective, whose length the other ranks decide */
};

/* The lanes of queues and streams follow. The moments of NO_LANE are in no sequence. */
enum { NO_LANE, PROGRAM_LANE, FIRST_FREE_LANE };

enum item_role { ITEM_WORKS, ITEM_MEETS, ITEM_RECORDS, ITEM_WAITS, ITEM_STARTS_GRAPH };

/* A task, or a whole collective, on its stream. Those of a stream do not overlap. */
struct item {
    int64_t start, end;
    int64_t issued; /* when the program asked for it, or else its start */
    row_id source;  /* a row of task or collective, or the operator of a collective on the host */
    row_id call, dequeue;
    row_id first, last; /* its moments */
    uint32_t lane;
    uint32_t previous, next; /* on its stream; NO_ROW at the ends */
    uint8_t role;
    bool is_in_graph, is_on_host;
};

struct builder {
    struct profile *profile;
    row_id first_bound, end_bound; /* the rows of step_bound that the graph holds */
    struct interval window;
    struct intervals counted_host, counted_device; /* the time of the counted steps on either side */
    size_t counted_steps;
    struct intervals server_pauses; /* between steps */
    struct item *items;             /* by start */
    size_t item_count;
    row_id *by_end;       /* the items */
    struct key_map lanes; /* by device and stream, or by thread */
    uint32_t lane_count;
    struct key_map queue_lanes;                         /* by thread */
    row_id first_dequeue, dequeue_count, *dequeue_ends; /* those within the window, and their moments */
    row_id origin; /* the moment at the start of the window, at which all lanes begin */
    struct link {
        row_id from, to;
        uint8_t kind;
    } * links; /* the dependencies between lanes */
    size_t link_count, link_capacity;
    struct interval *pauses; /* from the start to the end of each wait of the program, and each start of a step */
    size_t pause_count, pause_capacity;
    struct byte_map labels;
    struct graph_row summary;
    row_id *order; /* the moments, each behind all that it depends on */
};

/* False if no step counts. */
bool choose_window(struct builder *builder);
void list_items(struct builder *builder);
/* The moments of the items, and the events, notifies and graphs between them. */
void link_streams(struct builder *builder);
/* The ways from the program to the streams. */
void follow_launches(struct builder *builder);
/* The ways back, and the steps. */
void link_syncs(struct builder *builder);
void settle_dependencies(struct builder *builder);
void reduce_graph(struct builder *builder);

/* These ask of a row of step_bound. The first two are as in graph_step. */
bool is_counted_bound(const struct profile *profile, row_id bound);
bool is_whole_bound(const struct profile *profile, row_id bound);
/* Whether it follows the row before with no gap as long as itself, and whether a server paused between them. */
bool takes_over(const struct profile *profile, row_id bound);
bool follows_pause(const struct profile *profile, row_id bound);
/* When the host was in that step or, if only a device bounds it, the step itself. */
struct interval host_span_of(const struct profile *profile, row_id bound);

/* The stretch around a time in which no operator of the thread begins or ends. Sets the innermost one around it. */
struct interval quiet_stretch(const struct builder *builder, uint32_t thread, int64_t time, row_id *around);
/* Whether a thread that is quiet in this operator, which may be NO_ROW, can be waiting rather than computing. */
bool may_wait_within(const struct profile *profile, row_id op);
int64_t end_of_host_collective(const struct builder *builder, struct interval span);

/* The work of the program, for settle_dependencies. */
struct program_reader;
struct program_reader *program_reader_for(struct builder *builder);
/* Adds rows to dependency_piece. Stretches come in order of time. */
void add_program_pieces(struct program_reader *reader, uint32_t thread, int64_t start, int64_t end);
/* The same for work that has a label already. It is divided only where a rule of advice saves a part of it. */
void add_lane_pieces(struct program_reader *reader, row_id label, int64_t start, int64_t end);
void program_reader_free(struct program_reader *reader);

/* The first row of collective_task that is of this collective or a later one. */
row_id first_part_of(const struct profile *profile, row_id collective);
/* Adds the row of graph_meeting for an item whose moments are there. */
void add_meeting(struct builder *builder, const struct item *item);

/* The row of work_label with these values, which is added if it is new. */
row_id label_of(struct builder *builder, struct work_label_row label);
row_id plain_label(struct builder *builder, enum work_kind kind, const char *name);
/* Adds to the total of a label, if the time lies in a counted step. */
void count_work(struct builder *builder, row_id label, int64_t start, int64_t duration);

static inline row_id add_moment(struct builder *builder, uint32_t lane, int64_t time, uint32_t thread, uint32_t work)
{
    return moment_add(builder->profile->moment, (struct moment_row){time, lane, thread, work});
}

static inline void add_link(struct builder *builder, row_id from, row_id to, enum dependency_kind kind)
{
    if (builder->link_count == builder->link_capacity)
        builder->links = memory_grow(builder->profile->memory, builder->links, &builder->link_capacity,
                                     builder->link_count + 1, sizeof *builder->links);
    builder->links[builder->link_count++] = (struct link){from, to, (uint8_t)kind};
}

/* A host lane works until `wait.start`, and then waits. Returns the moment at which it goes on. */
static inline row_id add_wait(struct builder *builder, uint32_t lane, uint32_t thread, struct interval wait,
                              uint32_t work)
{
    add_moment(builder, lane, wait.start, thread, work);
    return add_moment(builder, lane, MAX(wait.start, wait.end), thread, LANE_WAITS);
}

/* The moment at which a dequeue ended; NO_ROW if it lies outside the window. Valid after follow_launches. */
static inline row_id end_of_dequeue(const struct builder *builder, row_id dequeue)
{
    row_id index = dequeue - builder->first_dequeue;
    return dequeue != NO_ROW && index < builder->dequeue_count ? builder->dequeue_ends[index] : NO_ROW;
}

/* How many items had ended by then. */
size_t items_ended_by(const struct builder *builder, int64_t time);
/* What the queue's thread is said to do in a dequeue, which may be NO_ROW. */
row_id launch_label(struct builder *builder, row_id dequeue);

#endif
