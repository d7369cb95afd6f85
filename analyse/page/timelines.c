/* The timelines of the report: what the host, the streams and the collectives did in a few steps of each account. */
#include "analyse/model/code_place.h"
#include "analyse/model/sort.h"
#include "analyse/page/collectives.h"
#include "analyse/page/thinning.h"
#include "analyse/rank/accounting.h"

#include <inttypes.h>

/* The slices of one step that keep their own names. A process with several devices divides them among those. */
enum { HOST_ROOM = 12000, STREAM_ROOM = 14000, OTHER_ROOM = 3000 };
/* Python frames below this part of a step are not drawn, and an operator's ancestors are not searched further up. */
enum { FINEST_FRAME = 20000, MOST_ANCESTORS = 64 };

/* A step this close to the median is as typical. */
#define TYPICAL_DISTANCE 0.03

enum title { TITLE_PYTHON, TITLE_THREAD, TITLE_MARKS, TITLE_STREAM, TITLE_GROUP };

struct scene {
    struct key_map titles, sizes, own_frames;
    struct key_map host_slices; /* by operator or, where there are none, by call */
    row_id *launchers;          /* by call */
    string_id gc, parts_lane, parts[PART_COUNT];
};

static string_id title_of_group(const struct profile *profile, string_id hash)
{
    const char *name = name_group(profile, hash);
    return strings_printf(profile->strings, "Collectives%s%s", *name ? ", " : "", name);
}

static string_id title_of(const struct drawing *drawing, enum title title, uint32_t id)
{
    static const char *const WORDS[] = {"Python", "Thread", "Marks", "Stream"};
    struct scene *scene = drawing->context;
    const struct profile *profile = drawing->profile;
    string_id *text = key_map_at(&scene->titles, key_of_pair(title, id));
    if (*text != KEY_ABSENT)
        return *text;
    if (title == TITLE_GROUP)
        return *text = title_of_group(profile, id);
    if (title < TITLE_STREAM && id == profile->account->thread[0])
        return *text = intern(profile, title == TITLE_THREAD ? "Main thread" : WORDS[title]);
    return *text = strings_printf(profile->strings, "%s %" PRIu32, WORDS[title], id);
}

/* The user's own functions and the model's modules, unless they began before the step and span nearly all of it. */
static bool is_drawn_frame(const struct drawing *drawing, row_id row)
{
    const struct frame_table *frames = drawing->profile->frame;
    struct interval step = drawing->step;
    if ((double)frames->end[row] - (double)frames->start[row] < (double)(step.end - step.start) / FINEST_FRAME ||
        (frames->start[row] <= step.start && frames->end[row] >= step.end - (step.end - step.start) / 20))
        return false;
    uint32_t *is_own = key_map_at(&((struct scene *)drawing->context)->own_frames, frames->name[row]);
    if (*is_own == KEY_ABSENT) {
        const char *name = text_of(drawing->profile, frames->name[row]);
        struct code_place place;
        *is_own = read_code_place(name, &place) ? place.is_users : starts_with(name, "nn.Module: ");
    }
    return *is_own;
}

static struct page_slice_row describe_frame(const struct drawing *drawing, row_id row)
{
    const struct frame_table *frames = drawing->profile->frame;
    return (struct page_slice_row){SLICE_PYTHON, title_of(drawing, TITLE_PYTHON, frames->thread[row]),
                                   .name = frames->name[row]};
}

static struct page_slice_row describe_gc(const struct drawing *drawing, row_id row)
{
    (void)row;
    string_id name = ((const struct scene *)drawing->context)->gc;
    return (struct page_slice_row){SLICE_GC, name, .name = name};
}

static struct page_slice_row describe_marker(const struct drawing *drawing, row_id row)
{
    const struct marker_table *markers = drawing->profile->marker;
    return (struct page_slice_row){SLICE_MARKER, title_of(drawing, TITLE_MARKS, markers->thread[row]),
                                   .name = markers->message[row], .detail = markers->domain[row]};
}

static string_id source_of(const struct profile *profile, row_id op)
{
    return op == NO_ROW ? NO_STRING : profile->op_line->line[op];
}

static struct page_slice_row describe_op(const struct drawing *drawing, row_id row)
{
    const struct op_table *ops = drawing->profile->op;
    return (struct page_slice_row){SLICE_OPERATOR, title_of(drawing, TITLE_THREAD, ops->thread[row]),
                                   .name = ops->name[row], .shapes = ops->shapes[row],
                                   .source = source_of(drawing->profile, row)};
}

static struct page_slice_row describe_call(const struct drawing *drawing, row_id row)
{
    const struct profile *profile = drawing->profile;
    row_id api = profile->call->api[row];
    return (struct page_slice_row){SLICE_CALL, title_of(drawing, TITLE_THREAD, profile->call->thread[row]),
                                   .name = api == NO_ROW ? NO_STRING : profile->api->label[api]};
}

/* A step's own range does not count: with nothing else, the calls into CANN tell more. */
static bool has_operators(const struct profile *profile)
{
    const struct step_table *steps = profile->step;
    return profile->op->count > (steps->count && steps->op[0] != NO_ROW ? steps->count : 0);
}

static struct page_slice_row with_launcher(const struct drawing *drawing, struct page_slice_row slice, row_id call)
{
    const struct scene *scene = drawing->context;
    const struct profile *profile = drawing->profile;
    if (call == NO_ROW)
        return slice;
    uint32_t owner = has_operators(profile) ? KEY_ABSENT : key_map_get(&scene->host_slices, call);
    row_id op = has_operators(profile) ? scene->launchers[call] : NO_ROW;
    slice.op = op == NO_ROW ? NO_STRING : profile->op->name[op];
    slice.source = source_of(profile, op);
    for (unsigned up = 0; op != NO_ROW && owner == KEY_ABSENT && up < MOST_ANCESTORS; up++) {
        owner = key_map_get(&scene->host_slices, op);
        op = profile->op_node->parent[op];
    }
    slice.owner = owner == KEY_ABSENT ? 0 : (int64_t)owner + 1;
    return slice;
}

static bool computes(const struct profile *profile, row_id task)
{
    return task_computes(profile, task) || is_unnamed_kernel(profile, task);
}

/* What a collective copies belongs to the collective. */
static bool is_drawn_task(const struct drawing *drawing, row_id row)
{
    const struct profile *profile = drawing->profile;
    return is_accounted_device(profile, profile->task->device[row]) &&
           !(profile->task_role->count && profile->task_role->moves_payload[row]) &&
           (profile->task->kind[row] == TASK_COPY || computes(profile, row));
}

/* Such as "4096 BFP16", made once for each distinct pair. */
static string_id size_of(const struct drawing *drawing, int64_t count, const char *what)
{
    if (count <= 0 || !what)
        return NO_STRING;
    string_id *text = key_map_at(&((struct scene *)drawing->context)->sizes,
                                 hash_mix((uint64_t)count, hash_bytes(what, strlen(what))));
    if (*text == KEY_ABSENT)
        *text = strings_printf(drawing->profile->strings, "%" PRId64 " %s", count, what);
    return *text;
}

static struct page_slice_row describe_task(const struct drawing *drawing, row_id row)
{
    const struct profile *profile = drawing->profile;
    const struct task_table *tasks = profile->task;
    row_id kernel = tasks->kernel[row], tensors = kernel == NO_ROW ? NO_ROW : profile->kernel->tensors[kernel];
    struct page_slice_row slice = {computes(profile, row) ? SLICE_KERNEL : SLICE_COPY,
                                   title_of(drawing, TITLE_STREAM, tasks->lane[row]), .name = tasks->name[row]};
    if (kernel != NO_ROW) {
        slice.name = type_or_name(profile, kernel);
        slice.detail = profile->kernel->name[kernel];
        slice.shapes = tensors == NO_ROW ? NO_STRING : profile->tensors->input_shapes[tensors];
    } else if (tasks->copy[row] != NO_ROW) {
        slice.detail = size_of(drawing, profile->copy->bytes[tasks->copy[row]], "bytes");
    }
    return with_launcher(drawing, slice, tasks->call[row]);
}

static bool is_drawn_collective(const struct drawing *drawing, row_id row)
{
    return is_accounted_device(drawing->profile, drawing->profile->collective->device[row]);
}

static struct page_slice_row describe_collective(const struct drawing *drawing, row_id row)
{
    const struct collective_table *collectives = drawing->profile->collective;
    struct page_slice_row slice = {SLICE_COLLECTIVE, title_of(drawing, TITLE_GROUP, collectives->group_hash[row]),
                                   .name = collectives->type[row] == NO_STRING ? collectives->name[row]
                                                                               : collectives->type[row],
                                   .detail = size_of(drawing, collectives->elements[row],
                                                     enumerator_name(HCCL_DATA_TYPES, collectives->data_type[row]))};
    return with_launcher(drawing, slice, collectives->call[row]);
}

static bool is_drawn_part(const struct drawing *drawing, row_id row)
{
    return drawing->profile->step_span->part[row] != PART_COMPUTE;
}

static struct page_slice_row describe_part(const struct drawing *drawing, row_id row)
{
    const struct scene *scene = drawing->context;
    return (struct page_slice_row){SLICE_PART, scene->parts_lane,
                                   .name = scene->parts[drawing->profile->step_span->part[row]]};
}

/* A host that runs ahead of its device begins a step while the device is still in the one before. */
static int64_t host_begins(const struct profile *profile, int64_t start)
{
    const struct step_bound_table *bounds = profile->step_bound;
    size_t begun = count_at_most(bounds->start, bounds->count, start);
    row_id step = begun ? bounds->step[begun - 1] : NO_ROW;
    return step == NO_ROW || profile->step->is_on_device[0] ? start : MIN(start, profile->step->host_start[step]);
}

static size_t share_of(const struct profile *profile, size_t room)
{
    return MAX(room / MAX(profile->account->devices[0], 1), 1);
}

#define SPANS_OF(table) (table)->start, (table)->end, (table)->count

static void draw_host(struct drawing *drawing)
{
    const struct profile *profile = drawing->profile;
    struct key_map *slices = &((struct scene *)drawing->context)->host_slices;
    int64_t from = host_begins(profile, drawing->step.start);
    size_t room = share_of(profile, HOST_ROOM), other = share_of(profile, OTHER_ROOM);
    draw_spans(drawing, &(struct span_source){SPANS_OF(profile->frame), 0, from, other, is_drawn_frame,
                                              .describe = describe_frame});
    draw_spans(drawing, &(struct span_source){SPANS_OF(profile->gc_pause), 0, from, other, .describe = describe_gc});
    draw_spans(drawing, &(struct span_source){SPANS_OF(profile->marker), 0, from, other, .describe = describe_marker});
    if (has_operators(profile))
        draw_spans(drawing, &(struct span_source){SPANS_OF(profile->op), 0, from, room, NULL, describe_op,
                                                  profile->op->thread, profile->op_node->parent, slices});
    else
        draw_spans(drawing, &(struct span_source){SPANS_OF(profile->call), 0, from, room, NULL, describe_call,
                                                  .slices = slices});
}

static void draw_device(struct drawing *drawing)
{
    const struct profile *profile = drawing->profile;
    int64_t shift = profile->account->shift[0], from = drawing->step.start;
    size_t room = share_of(profile, STREAM_ROOM), other = share_of(profile, OTHER_ROOM);
    draw_spans(drawing, &(struct span_source){SPANS_OF(profile->task), shift, from, room, is_drawn_task, describe_task,
                                              .track = profile->task->lane});
    draw_spans(drawing, &(struct span_source){SPANS_OF(profile->collective), shift, from, other, is_drawn_collective,
                                              describe_collective, .track = profile->collective->group_hash});
    draw_spans(drawing, &(struct span_source){SPANS_OF(profile->step_span), shift, from, other, is_drawn_part,
                                              .describe = describe_part});
}

/* Of a row of step_account, or of left_out_step. */
#define STEP_AT(profile, steps, row, why)                                                             \
    (struct page_step_row)                                                                            \
    {                                                                                                 \
        why, (steps)->number[row], (steps)->host_start[row] - (profile)->step_account->host_start[0], \
            .length = (steps)->end[row] - (steps)->start[row]                                         \
    }

static void draw_step(struct profile *profile, struct scene *scene, struct page_step_row step)
{
    int64_t start = profile->step_account->host_start[0] + step.offset;
    struct drawing drawing = {profile, {start, start + step.length}, profile->page_slice->count, .context = scene};
    scene->host_slices = (struct key_map){.memory = profile->memory};
    draw_host(&drawing);
    if (profile->account->device[0] != NO_ID)
        draw_device(&drawing);
    key_map_free(&scene->host_slices);
    step.slices = profile->page_slice->count - drawing.first_slice;
    step.thinned = drawing.thinned;
    step.finest = drawing.finest;
    page_step_add(profile->page_step, step);
}

/* The slowest whole step that no mean includes, such as a prefill among decodes, if it is slower than `ms`. */
static row_id slowest_left_out(const struct profile *profile, double ms)
{
    const struct left_out_step_table *steps = profile->left_out_step;
    row_id slowest = NO_ROW;
    for (row_id step = 0; step < steps->count; step++) {
        if ((steps->fate[step] == STEP_OTHER_CLASS || steps->fate[step] == STEP_SLOW_START) &&
            steps->total_ms[step] > ms) {
            slowest = step;
            ms = steps->total_ms[step];
        }
    }
    return slowest;
}

/* Of the steps that the graph of the critical path holds, the nearest to `ms`; or NO_ROW. */
static row_id nearest_in_graph(const struct profile *profile, double ms)
{
    const struct step_account_table *steps = profile->step_account;
    const struct graph_step_table *held = profile->graph_step;
    row_id first = 0, nearest = NO_ROW;
    while (first < held->count && !held->is_counted[first])
        first++;
    for (row_id step = 0; first < held->count && step < steps->count; step++)
        if (steps->number[step] >= held->number[first] && steps->number[step] <= held->number[held->count - 1] &&
            (nearest == NO_ROW || fabs(steps->total_ms[step] - ms) <= fabs(steps->total_ms[nearest] - ms)))
            nearest = step;
    return nearest;
}

static void draw_steps(struct profile *profile, struct scene *scene)
{
    const struct step_account_table *steps = profile->step_account;
    double median = lower_median(profile->memory, steps->total_ms, steps->count);
    row_id typical = 0, slowest = 0, replayed = nearest_in_graph(profile, median);
    for (row_id step = 0; step < steps->count; step++) {
        typical = steps->total_ms[step] == median ? step : typical;
        slowest = steps->total_ms[step] >= steps->total_ms[slowest] ? step : slowest;
    }
    if (replayed != NO_ROW && replayed != slowest &&
        fabs(steps->total_ms[replayed] - median) <= TYPICAL_DISTANCE * median)
        typical = replayed;
    row_id left_out = slowest_left_out(profile, steps->total_ms[slowest]);
    draw_step(profile, scene,
              STEP_AT(profile, steps, typical, typical == slowest ? CHOSEN_AS_BOTH : CHOSEN_AS_TYPICAL));
    if (typical != slowest)
        draw_step(profile, scene, STEP_AT(profile, steps, slowest, CHOSEN_AS_SLOWEST));
    if (left_out != NO_ROW)
        draw_step(profile, scene, STEP_AT(profile, profile->left_out_step, left_out, CHOSEN_AS_LEFT_OUT));
    if (replayed != NO_ROW && replayed != typical && replayed != slowest)
        draw_step(profile, scene, STEP_AT(profile, steps, replayed, CHOSEN_AS_REPLAYED));
}

static void draw_account(struct profile *profile)
{
    if (!profile->step_account->count || profile->account->gaps[0] & GAP_TIMELINE)
        return;
    const struct key_map empty = {.memory = profile->memory};
    struct scene scene = {.titles = empty,
                          .sizes = empty,
                          .own_frames = empty,
                          .launchers = launchers_of_calls(profile),
                          .gc = intern(profile, "Garbage collection"),
                          .parts_lane = intern(profile, "Not computing")};
    for (unsigned part = 0; part < PART_COUNT; part++)
        scene.parts[part] = intern(profile, STEP_PARTS[part].name);
    draw_steps(profile, &scene);
    key_map_free(&scene.titles);
    key_map_free(&scene.sizes);
    key_map_free(&scene.own_frames);
    memory_free(profile->memory, scene.launchers);
}

void page_timelines(struct profile *profile)
{
    for_each_account(profile, draw_account, "page_step page_slice");
}
