/*
 * Gives each kernel its FLOPs and bytes. A range of the domain mfu_flops knows the operator's arguments, so it counts
 * first; then the kernel's own shapes; then those of its operator, as at level 0 and on a GPU. What a range or an
 * operator counts goes to the longest of its kernels that multiply, and the others of those get 0, so that a cast
 * beside a product has no rate and the sum stays right.
 */
#include "analyse/kernels/formulas.h"
#include "analyse/kernels/operands.h"
#include "analyse/kernels/roofs.h"
#include "analyse/model/nesting.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"

#define FLOPS_DOMAIN "mfu_flops"
#define MOST_OPERATORS_AROUND 4
/* In bytes a ns. No cache is as fast, so shapes that come to more hold what the kernel does not touch. */
#define IMPOSSIBLE_BANDWIDTH 20000

/* The kernels for which a range or an operator has one count. */
struct claim {
    struct sort_item *items; /* its row, and a task */
    size_t count, capacity;
};

struct counter {
    struct profile *profile;
    struct key_map kernel_rows, operator_rows; /* in `known`, by name and list */
    struct task_work_table *known;
    struct key_map convolutions; /* by the row in `known` */
    struct key_map buffer_rows;  /* how many the results of MoE dispatches have */
    string_id yes, no;
    struct claim of_operators, of_marks;
};

static struct task_work_row work_at(const struct task_work_table *works, row_id row)
{
    return (struct task_work_row){works->flops[row],  works->bytes[row],      works->precision[row],
                                  works->source[row], works->multiplies[row], works->repeats_scores[row]};
}

static void add_claim(struct memory *memory, struct claim *claim, row_id claimant, row_id task)
{
    claim->items = memory_grow(memory, claim->items, &claim->capacity, claim->count + 1, sizeof *claim->items);
    claim->items[claim->count++] = (struct sort_item){claimant, task};
}

/* PyTorch's own count is a whole number; torch_npu's text in that place is none. */
static struct task_work_row work_of_op(struct counter *counter, row_id op)
{
    const struct profile *profile = counter->profile;
    row_id list = profile->op_tensors->list[op];
    row_id *row = key_map_at(&counter->operator_rows, key_of_pair(profile->op->name[op], list));
    const char *name = text_of(profile, profile->op->name[op]), *stated = text_of(profile, profile->op->flops[op]);
    if (*row == NO_ROW)
        *row = task_work_add(counter->known, work_of_operator(profile, name, list));
    struct task_work_row work = work_at(counter->known, *row);
    uint64_t flops;
    if (work.source == COUNT_NONE && has_trait(profile, TRAIT_GPU) && parse_unsigned(stated, strlen(stated), &flops) &&
        flops) {
        work.flops = (double)flops;
        work.source = COUNT_MARK;
    }
    return work;
}

static void ask_operators(struct counter *counter, row_id task)
{
    const struct profile *profile = counter->profile;
    row_id op = profile->task_origin->op[task];
    for (size_t i = 0; i < MOST_OPERATORS_AROUND && op != NO_ROW; i++, op = profile->op_node->parent[op])
        if (work_of_op(counter, op).source != COUNT_NONE) {
            add_claim(profile->memory, &counter->of_operators, op, task);
            return;
        }
}

static void unpad_convolution(const struct profile *profile, row_id task, struct task_work_row *work)
{
    row_id op = profile->task_origin->op[task], kernel = profile->task->kernel[task];
    for (size_t i = 0; i < MOST_OPERATORS_AROUND && op != NO_ROW; i++, op = profile->op_node->parent[op]) {
        double weight =
            weight_of_operator(profile, text_of(profile, profile->op->name[op]), profile->op_tensors->list[op]);
        if (weight > 0) {
            work->flops = 2 * weight *
                          places_of_convolution(profile, text_of(profile, profile->kernel->type[kernel]),
                                                profile->kernel->tensors[kernel]);
            work->source = COUNT_SHAPES;
            return;
        }
    }
}

static struct task_work_row work_of_task(struct counter *counter, row_id task)
{
    const struct profile *profile = counter->profile;
    const struct kernel_table *kernels = profile->kernel;
    row_id kernel = profile->task->kernel[task];
    row_id *row = key_map_at(&counter->kernel_rows, key_of_pair(kernels->name[kernel], kernels->tensors[kernel]));
    if (*row == NO_ROW) {
        const char *type = text_of(profile, type_or_name(profile, kernel));
        *row = task_work_add(counter->known, work_of_kernel(profile, type, kernels->tensors[kernel]));
        *key_map_at(&counter->convolutions, *row) = is_convolution(type);
        struct operand result = output_of(profile, kernels->tensors[kernel], 0);
        if (starts_with(type, "MoeDistributeDispatch") && result.dims)
            key_map_number(&counter->buffer_rows, (uint64_t)result.sizes[0]);
    }
    struct task_work_row work = work_at(counter->known, *row);
    if (work.source == COUNT_ESTIMATE && key_map_get(&counter->convolutions, *row))
        unpad_convolution(profile, task, &work);
    if (work.multiplies && work.source == COUNT_NONE)
        ask_operators(counter, task);
    return work;
}

/* The message is the count, a dash and the operator. */
static double flops_of_mark(const struct profile *profile, row_id marker)
{
    const char *message = text_of(profile, profile->marker->message[marker]);
    uint64_t flops;
    return parse_unsigned(message, strcspn(message, "-"), &flops) ? (double)flops : 0;
}

/* A range is set by the thread of the operators, or by that of the task queue. */
static void ask_marks(struct counter *counter)
{
    const struct profile *profile = counter->profile;
    const struct marker_table *markers = profile->marker;
    struct memory *memory = profile->memory;
    string_id domain = intern(profile, FLOPS_DOMAIN);
    row_id *order = ALLOCATE(memory, row_id, markers->count);
    struct spans spans = {markers->start, markers->end, markers->thread, order, 0};
    for (row_id marker = 0; marker < markers->count; marker++)
        if (markers->domain[marker] == domain && flops_of_mark(profile, marker) > 0)
            order[spans.count++] = marker;
    for (int by_call = 0; spans.count && by_call < 2 && !counter->of_marks.count; by_call++) {
        const row_id *launchers = by_call ? profile->task->call : profile->task_origin->op;
        const int64_t *starts = by_call ? profile->call->start : profile->op->start;
        const uint32_t *threads = by_call ? profile->call->thread : profile->op->thread;
        row_id *tasks = rows_in_order(memory, profile->task->count);
        sort_rows_by_id(memory, tasks, profile->task->count, launchers);
        struct span_cursor cursor = span_cursor_for(memory, spans, NULL);
        for (size_t i = 0; i < profile->task->count && launchers[tasks[i]] != NO_ROW; i++) {
            row_id launcher = launchers[tasks[i]];
            row_id marker = span_cursor_find(&cursor, threads[launcher], starts[launcher], starts[launcher]);
            if (marker != NO_ROW && task_computes(profile, tasks[i]))
                add_claim(memory, &counter->of_marks, marker, tasks[i]);
        }
        span_cursor_free(&cursor);
        memory_free(memory, tasks);
    }
    memory_free(memory, order);
}

static bool outranks(const struct profile *profile, row_id task, row_id other)
{
    const uint8_t *multiplies = profile->task_work->multiplies;
    const struct task_table *tasks = profile->task;
    return multiplies[task] != multiplies[other]
               ? multiplies[task]
               : tasks->end[task] - tasks->start[task] > tasks->end[other] - tasks->start[other];
}

/* Each replay of a graph does the work of its launches again. */
static void settle(struct counter *counter, struct claim *claim, bool is_of_marks)
{
    struct profile *profile = counter->profile;
    struct task_work_table *works = profile->task_work;
    struct sort_item *items = claim->items;
    for (size_t i = 0; i < claim->count; i++)
        items[i].key = key_of_pair((row_id)items[i].key, profile->task->replay[items[i].row]);
    sort_items(profile->memory, items, claim->count);
    for (size_t first = 0, end; first < claim->count; first = end) {
        end = end_of_key(items, claim->count, first);
        row_id claimant = (row_id)(items[first].key >> 32), main_task = items[first].row;
        struct task_work_row work =
            is_of_marks ? (struct task_work_row){flops_of_mark(profile, claimant), NO_REAL, .source = COUNT_MARK}
                        : work_of_op(counter, claimant);
        for (size_t i = first; i < end; i++) {
            row_id task = items[i].row;
            main_task = outranks(profile, task, main_task) ? task : main_task;
            works->flops[task] = works->multiplies[task] ? 0 : NO_REAL;
            works->source[task] = works->multiplies[task] ? work.source : COUNT_NONE;
        }
        works->flops[main_task] = work.flops;
        works->source[main_task] = work.source;
        works->multiplies[main_task] = true;
        works->bytes[main_task] = isnan(works->bytes[main_task]) ? work.bytes : works->bytes[main_task];
        if (!works->precision[main_task])
            works->precision[main_task] = work.precision || !is_of_marks ? work.precision : PRECISION_16_BITS;
    }
    memory_free(profile->memory, items);
}

/* A dispatch leaves room for every token of every rank, and the experts' products get all of it, however little is
 * used. */
static bool multiplies_a_buffer(const struct counter *counter, row_id kernel)
{
    const struct profile *profile = counter->profile;
    struct operand rows = input_of(profile, profile->kernel->tensors[kernel], 0);
    return rows.dims && key_map_get(&counter->buffer_rows, (uint64_t)rows.sizes[0]) != KEY_ABSENT &&
           is_grouped_product(span_of(text_of(profile, type_or_name(profile, kernel))));
}

static bool exceeds_roof(const struct profile *profile, row_id task, double ns)
{
    const struct task_work_table *works = profile->task_work;
    struct roof_row roof = roof_of_device(profile, profile->task->device[task]);
    return works->flops[task] >
           1e3 * ns * tflops_of_cores(&roof) * speed_of_precision(profile, &roof, works->precision[task]);
}

/*
 * Not every input says where FP32 ran as HF32, but only that can pass the roof of FP32. An estimate that the chip could
 * not have done in the time counts work that was skipped.
 */
static void hold_against_chip(const struct counter *counter, row_id task)
{
    const struct profile *profile = counter->profile;
    struct task_work_table *works = profile->task_work;
    row_id kernel = profile->task->kernel[task];
    double ns = (double)(profile->task->end[task] - profile->task->start[task]);
    string_id hf32 = profile->kernel->hf32[kernel];
    if (works->precision[task] == PRECISION_FP32 &&
        (hf32 == counter->yes || (hf32 != counter->no && exceeds_roof(profile, task, ns))))
        works->precision[task] = PRECISION_HF32;
    if (works->bytes[task] > IMPOSSIBLE_BANDWIDTH * ns)
        works->bytes[task] = NO_REAL;
    if (works->source[task] != COUNT_ESTIMATE)
        return;
    bool is_impossible = exceeds_roof(profile, task, ns);
    if (is_impossible || multiplies_a_buffer(counter, kernel)) {
        works->flops[task] = NO_REAL;
        works->source[task] = COUNT_NONE;
    }
    if (is_impossible)
        works->bytes[task] = NO_REAL;
}

void kernels_task_work(struct profile *profile)
{
    const struct key_map empty = {.memory = profile->memory};
    struct counter counter = {profile,
                              empty,
                              empty,
                              (struct task_work_table *)table_create(profile->memory, &TABLE_SCHEMAS[TABLE_task_work]),
                              empty,
                              empty,
                              intern(profile, "YES"),
                              .no = intern(profile, "NO")};
    table_reserve(&profile->task_work->any, profile->task->count);
    for (row_id task = 0; task < profile->task->count; task++)
        task_work_add(profile->task_work, task_computes(profile, task)
                                              ? work_of_task(&counter, task)
                                              : (struct task_work_row){NO_REAL, NO_REAL, .source = COUNT_NONE});
    settle(&counter, &counter.of_operators, false);
    ask_marks(&counter);
    settle(&counter, &counter.of_marks, true);
    for (row_id task = 0; task < profile->task->count; task++)
        if (task_computes(profile, task))
            hold_against_chip(&counter, task);
    table_destroy(&counter.known->any);
    key_map_free(&counter.kernel_rows);
    key_map_free(&counter.operator_rows);
    key_map_free(&counter.convolutions);
    key_map_free(&counter.buffer_rows);
}
