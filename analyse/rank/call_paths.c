/*
 * Gives each moment of each host thread, and each kernel, one path: Python frames and operators, in the order in which
 * they began. They need not nest. A `with` block's range begins inside __enter__ and outlives it, so when a span ends
 * below others, those move down onto its caller.
 */
#include "analyse/model/op_times.h"
#include "analyse/model/sort.h"
#include "analyse/model/steps.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/host_activity.h"
#include "schemas/limits.h"

struct open_span {
    int64_t end;
    row_id op; /* none for a Python frame */
    string_id name;
    /* The rest depends on the spans below it. */
    row_id path;
    int64_t first_end;
    row_id stack; /* of the innermost operator, as is the next */
    string_id line;
    bool is_in_python;
};

struct thread {
    struct open_span *open; /* the first stands for the thread, and never ends */
    size_t depth, capacity;
    int64_t time;
};

struct walk {
    struct profile *profile;
    struct host_activity *host; /* made on first use */
    struct key_map paths, thread_numbers, frame_names;
    struct byte_map stack_paths;
    struct thread *threads;
    size_t thread_capacity;
    row_id *path_of_op;
    bool *is_step;
    string_id outside, backward;
};

static row_id path_to(struct walk *walk, row_id caller, string_id name)
{
    row_id *path = key_map_at(&walk->paths, key_of_pair(caller, name));
    if (*path == NO_ROW)
        *path = call_path_add(walk->profile->call_path, (struct call_path_row){caller, name, 0, 0});
    return *path;
}

/* Adds the frames of an operator's stack that the operator around it does not have. */
static row_id path_through_stack(struct walk *walk, const struct open_span *below, row_id stack)
{
    struct byte_entry *entry =
        byte_map_at(&walk->stack_paths, (uint32_t[]){below->path, below->stack, stack}, 3 * sizeof(uint32_t));
    if (entry->value != KEY_ABSENT)
        return entry->value;
    const struct stack_node_table *nodes = walk->profile->stack_node;
    string_id *frames = ALLOCATE(walk->profile->memory, string_id, (size_t)nodes->depth[stack] + 1);
    size_t count = 0;
    for (row_id own = stack, outer = below->stack; own != NO_ROW && own != outer;) {
        if (outer != NO_ROW && nodes->depth[outer] >= nodes->depth[own]) {
            outer = nodes->parent[outer];
        } else {
            frames[count++] = nodes->text[own];
            own = nodes->parent[own];
        }
    }
    row_id path = below->path;
    while (count)
        path = path_to(walk, path, frames[--count]);
    memory_free(walk->profile->memory, frames);
    return entry->value = path;
}

/* A Python frame has the line of its def. The line of the call, which findings name, is in the operator's stack. */
static row_id path_through_line(struct walk *walk, struct open_span *span)
{
    const struct open_span *below = span - 1;
    row_id op = span->op;
    if (has_trait(walk->profile, TRAIT_KINETO))
        return below->path;
    if (!walk->host)
        walk->host = host_activity_of(walk->profile, walk->profile->op->thread[op], ALL_TIME);
    span->line = source_line_of(walk->host, op);
    return span->line == NO_STRING || span->line == below->line ? below->path : path_to(walk, below->path, span->line);
}

static void find_path(struct walk *walk, struct open_span *span, int64_t time)
{
    const struct op_table *ops = walk->profile->op;
    const struct open_span *below = span - 1;
    row_id op = span->op;
    span->path = below->path;
    span->first_end = MIN(span->end, below->first_end);
    span->stack = below->stack;
    span->line = below->line;
    span->is_in_python = below->is_in_python || op == NO_ROW;
    if (op == NO_ROW) {
        span->path = path_to(walk, span->path, span->name);
        return;
    }
    if (!walk->is_step[op]) {
        row_id stack = walk->profile->op_stack->node[op];
        if (stack != NO_ROW && stack != below->stack) {
            span->stack = stack;
            span->path =
                below->is_in_python ? path_through_line(walk, span) : path_through_stack(walk, below, span->stack);
        }
        if (is_backward_node(text_of(walk->profile, span->name)))
            span->path = path_to(walk, span->path, walk->backward);
        span->path = path_to(walk, span->path, span->name);
    }
    /* Its kernels go where it spent most of its time. */
    if (time - ops->start[op] <= span->end - time)
        walk->path_of_op[op] = span->path;
}

static int64_t selected_time(const struct profile *profile, int64_t start, int64_t end)
{
    if (!has_trait(profile, TRAIT_SELECTION))
        return end - start;
    const struct selection_table *windows = profile->selection;
    int64_t sum = 0;
    for (size_t row = MAX(count_at_most(windows->host_start, windows->count, start), 1) - 1;
         row < windows->count && windows->host_start[row] < end; row++) {
        int64_t from = MAX(start, windows->host_start[row]), to = MIN(end, windows->host_end[row]);
        sum += from < to ? to - from : 0;
        start = MAX(start, to);
    }
    return sum;
}

static void spend_until(struct walk *walk, struct thread *thread, int64_t time)
{
    if (thread->depth > 1 && time > thread->time) {
        row_id path = thread->open[thread->depth - 1].path;
        path = path == thread->open[0].path ? path_to(walk, path, walk->outside) : path;
        int64_t *spent = &walk->profile->call_path->host_time[path];
        *spent = add_durations(*spent, selected_time(walk->profile, thread->time, time));
    }
    thread->time = MAX(thread->time, time);
}

static void advance(struct walk *walk, struct thread *thread, int64_t time)
{
    while (thread->depth > 1 && thread->open[thread->depth - 1].first_end <= time) {
        int64_t end = thread->open[thread->depth - 1].first_end;
        spend_until(walk, thread, end);
        size_t depth = thread->depth, kept = depth;
        while (kept > 1 && thread->open[kept - 1].first_end == end)
            kept--;
        for (size_t i = kept; i < depth; i++) {
            if (thread->open[i].end == end)
                continue;
            thread->open[kept] = thread->open[i];
            find_path(walk, &thread->open[kept++], end);
        }
        thread->depth = kept;
    }
    spend_until(walk, thread, time);
}

static void push(struct walk *walk, struct thread *thread, struct open_span span)
{
    if (thread->depth == thread->capacity)
        thread->open =
            memory_grow(walk->profile->memory, thread->open, &thread->capacity, thread->depth + 1, sizeof span);
    thread->open[thread->depth++] = span;
}

static struct thread *thread_of(struct walk *walk, uint32_t id, uint32_t pid)
{
    struct profile *profile = walk->profile;
    size_t known = walk->thread_numbers.count, number = key_map_number(&walk->thread_numbers, id);
    if (number == known) {
        walk->threads =
            memory_grow(profile->memory, walk->threads, &walk->thread_capacity, known + 1, sizeof *walk->threads);
        walk->threads[number] = (struct thread){0};
        string_id name = strings_printf(profile->strings, "%sthread %u", id == pid ? "main " : "", id);
        push(walk, &walk->threads[number],
             (struct open_span){.path = path_to(walk, NO_ROW, name), .first_end = INT64_MAX, .stack = NO_ROW});
    }
    return &walk->threads[number];
}

static void enter(struct walk *walk, struct thread *thread, int64_t start, struct open_span span)
{
    advance(walk, thread, start);
    if (span.op != NO_ROW)
        walk->path_of_op[span.op] = thread->open[thread->depth - 1].path;
    if (thread->depth > DEEPEST_STACK)
        return;
    push(walk, thread, span);
    find_path(walk, &thread->open[thread->depth - 1], start);
}

/* "<built-in method add of Tensor object at 0x7f00>" is one function, whichever tensor it was called on. */
static string_id name_of_frame(struct walk *walk, string_id recorded)
{
    string_id *name = key_map_at(&walk->frame_names, recorded);
    if (*name == KEY_ABSENT) {
        const char *text = text_of(walk->profile, recorded), *address = *text == '<' ? strstr(text, " at 0x") : NULL;
        *name = address ? strings_printf(walk->profile->strings, "%.*s>", (int)(address - text), text) : recorded;
    }
    return *name;
}

/* Of a thread's frames that start together, the one that returned later is the caller. */
static row_id *frames_by_start(const struct profile *profile)
{
    const struct frame_table *frames = profile->frame;
    row_id *order = ALLOCATE(profile->memory, row_id, frames->count);
    for (row_id i = 0; i < frames->count; i++)
        order[i] = frames->count - 1 - i;
    sort_rows_by_integer(profile->memory, order, frames->count, frames->start);
    return order;
}

static void walk_host(struct walk *walk)
{
    const struct op_table *ops = walk->profile->op;
    const struct frame_table *frames = walk->profile->frame;
    row_id *order = frames_by_start(walk->profile);
    for (row_id op = 0, next = 0; op < ops->count || next < frames->count;) {
        row_id frame = next < frames->count ? order[next] : NO_ROW;
        if (frame != NO_ROW && (op == ops->count || frames->start[frame] < ops->start[op] ||
                                (frames->start[frame] == ops->start[op] && frames->end[frame] >= ops->end[op]))) {
            enter(walk, thread_of(walk, frames->thread[frame], frames->pid[frame]), frames->start[frame],
                  (struct open_span){frames->end[frame], NO_ROW, .name = name_of_frame(walk, frames->name[frame])});
            next++;
        } else {
            enter(walk, thread_of(walk, ops->thread[op], ops->pid[op]), ops->start[op],
                  (struct open_span){ops->end[op], op, .name = ops->name[op]});
            op++;
        }
    }
    for (size_t i = 0; i < walk->thread_numbers.count; i++)
        advance(walk, &walk->threads[i], INT64_MAX);
    memory_free(walk->profile->memory, order);
}

/* Of a thread that marks steps and runs no operators, only those steps are known. */
static void walk_bare_steps(struct walk *walk)
{
    const struct profile *profile = walk->profile;
    const struct step_table *steps = profile->step;
    for (row_id step = 0; step < steps->count; step++) {
        row_id root = thread_of(walk, steps->thread[step], profile->facts->pid)->open[0].path;
        row_id path = path_to(walk, root, walk->outside);
        profile->call_path->host_time[path] =
            add_durations(profile->call_path->host_time[path],
                          selected_time(profile, steps->host_start[step], steps->host_end[step]));
    }
}

/* For each call, the path that its kernels hang on, or NO_ROW. The caller frees them. */
static row_id *paths_of_calls(struct walk *walk)
{
    const struct profile *profile = walk->profile;
    const struct dispatch_table *dispatches = profile->dispatch;
    row_id *paths = no_rows(profile->memory, profile->call->count);
    for (row_id row = 0; row < dispatches->count; row++) {
        row_id call = dispatches->call[row];
        if (dispatches->op[row] != NO_ROW)
            paths[call] = walk->path_of_op[dispatches->op[row]];
        else if (dispatches->step[row] != NO_ROW)
            paths[call] = thread_of(walk, profile->call->thread[call], profile->facts->pid)->open[0].path;
    }
    return paths;
}

static row_id path_without_operator(struct walk *walk)
{
    row_id root = path_to(walk, NO_ROW, NO_STRING);
    bool has_others = walk->profile->op->count || has_steps_without_ops(walk->profile);
    return has_others ? path_to(walk, root, intern(walk->profile, "[no operator]")) : root;
}

/* Collectives stay out: most of their time can be a wait for peers, and it runs beside the kernels. */
static void add_kernels(struct walk *walk)
{
    const struct profile *profile = walk->profile;
    const struct task_table *tasks = profile->task;
    row_id *launchers = paths_of_calls(walk), unlaunched = path_without_operator(walk);
    for (row_id task = 0; task < tasks->count; task++) {
        row_id kernel = tasks->kernel[task];
        if (!task_computes(profile, task) || !(profile->kernel->roles[kernel] & KERNEL_LISTED) ||
            !keeps_device_time(profile, tasks->start[task]))
            continue;
        row_id launcher = tasks->call[task] == NO_ROW ? NO_ROW : launchers[tasks->call[task]];
        string_id type = type_or_name(profile, kernel), name = profile->kernel->name[kernel];
        row_id path = path_to(walk, launcher == NO_ROW ? unlaunched : launcher, type);
        path = name == type ? path : path_to(walk, path, name);
        int64_t *spent = &profile->call_path->kernel_time[path];
        *spent = add_durations(*spent, tasks->end[task] - tasks->start[task]);
    }
    memory_free(profile->memory, launchers);
}

void rank_call_paths(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct key_map empty = {.memory = memory};
    struct walk walk = {profile,
                        NULL,
                        empty,
                        empty,
                        empty,
                        byte_map_empty(memory),
                        .path_of_op = ALLOCATE(memory, row_id, profile->op->count),
                        .is_step = find_step_ops(profile),
                        .outside = intern(profile, PLACE_OUTSIDE_OPERATORS),
                        .backward = intern(profile, PLACE_BACKWARD_PASS)};
    walk_host(&walk);
    if (has_steps_without_ops(profile) && !profile->op->count)
        walk_bare_steps(&walk);
    add_kernels(&walk);
    for (size_t i = 0; i < walk.thread_numbers.count; i++)
        memory_free(memory, walk.threads[i].open);
    if (walk.host)
        host_activity_free(walk.host);
    key_map_free(&walk.paths);
    key_map_free(&walk.thread_numbers);
    key_map_free(&walk.frame_names);
    byte_map_free(&walk.stack_paths);
    memory_free(memory, walk.threads);
    memory_free(memory, walk.path_of_op);
    memory_free(memory, walk.is_step);
}
