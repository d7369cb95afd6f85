#include "analyse/kernels/sums.h"

#include "analyse/kernels/bounds.h"
#include "analyse/kernels/labels.h"
#include "analyse/kernels/roofs.h"
#include "analyse/model/sort.h"
#include "analyse/rank/stated_accounts.h"

#include <inttypes.h>

/* A sum over the kernels of which something is known, and their time. */
struct known {
    double sum, ns;
};

/* Only doubles, so that two are added member by member. */
struct figures {
    double calls, ns, counted_ns, estimates, phase_ns[PHASE_COUNT], bound_ns[BOUND_COUNT];
    struct known flops, bytes, roofed_flops;             /* the last has the time at the roof */
    struct known pipes[PIPE_COUNT], cores, device_cores; /* each times ns */
    double with_flops, with_bytes, fused_with_collectives;
};

struct group {
    string_id name, shapes;
    union {
        struct figures figures;
        double members[sizeof(struct figures) / sizeof(double)];
    };
};

struct groups {
    struct key_map rows;
    struct group *items;
    size_t capacity;
};

struct summer {
    const struct profile *profile;
    const struct sum_request *request;
    struct labeller labeller;
    string_id *modules, no_module, phases[PHASE_COUNT];
    struct key_map layers, fused_types;
    struct groups groups[GROUPING_COUNT];
};

static void add_group(struct group *restrict sum, const struct group *restrict more)
{
    for (size_t i = 0; i < COUNT_OF(sum->members); i++)
        sum->members[i] += more->members[i];
}

static void charge(struct summer *summer, enum grouping grouping, string_id name, string_id shapes,
                   const struct group *more)
{
    struct groups *groups = &summer->groups[grouping];
    size_t count = groups->rows.count, row = key_map_number(&groups->rows, key_of_pair(name, shapes));
    if (row == count) {
        groups->items =
            memory_grow(summer->profile->memory, groups->items, &groups->capacity, count + 1, sizeof *groups->items);
        groups->items[row] = (struct group){name, .shapes = shapes};
    }
    add_group(&groups->items[row], more);
}

static struct known known_if(bool is_known, double sum, double ns)
{
    return is_known ? (struct known){sum, ns} : (struct known){0, 0};
}

static struct figures figures_of(const struct profile *profile, row_id task, const struct kernel_load *load)
{
    const struct task_work_table *works = profile->task_work;
    double ns = load->ns, flops = works->flops[task], bytes = works->bytes[task];
    struct figures figures = {.calls = 1,
                              .ns = ns,
                              .estimates = works->source[task] == COUNT_ESTIMATE,
                              .flops = known_if(!isnan(flops), flops, ns),
                              .bytes = known_if(!isnan(bytes), bytes, ns),
                              .roofed_flops = known_if(!isnan(load->ns_at_roof), flops, load->ns_at_roof),
                              .cores = known_if(load->cores, load->cores * ns, ns),
                              .device_cores = known_if(load->cores && load->device_cores, load->device_cores * ns, ns),
                              .with_flops = !isnan(flops),
                              .with_bytes = !isnan(bytes)};
    figures.phase_ns[profile->task_origin->phase[task]] = ns;
    figures.bound_ns[load->bound] = ns;
    bool is_measured = busiest_pipe(load->pipes);
    for (enum pipe pipe = PIPE_MAC; pipe < PIPE_COUNT; pipe++)
        figures.pipes[pipe] = known_if(is_measured && !isnan(load->pipes[pipe]), load->pipes[pipe] * ns, ns);
    return figures;
}

static string_id label_layer(struct summer *summer, int64_t layer)
{
    string_id *label = key_map_at(&summer->layers, (uint64_t)layer);
    if (*label == KEY_ABSENT)
        *label = layer == NO_INTEGER ? intern(summer->profile, "(no layer)")
                                     : strings_printf(summer->profile->strings, "layer %" PRId64, layer);
    return *label;
}

static bool communicates(struct summer *summer, string_id type)
{
    uint32_t *is_fused = key_map_at(&summer->fused_types, type);
    if (*is_fused == KEY_ABSENT)
        *is_fused = is_fused_with_collective(text_of(summer->profile, type));
    return *is_fused;
}

/* `task` is NO_ROW for kernels of which only the type is stated. */
static void charge_groupings(struct summer *summer, row_id task, string_id type, struct group *own)
{
    const struct profile *profile = summer->profile;
    const size_t *wanted = summer->request->most_rows;
    bool is_stated = task == NO_ROW;
    row_id kernel = is_stated ? NO_ROW : profile->task->kernel[task];
    row_id module = is_stated ? NO_ROW : profile->task_origin->module[task];
    struct shapes shapes =
        wanted[BY_SHAPE] && !is_stated ? shapes_of_task(&summer->labeller, task) : (struct shapes){0};
    const string_id names[GROUPING_COUNT] = {
        [BY_TYPE] = type,
        [BY_NAME] = kernel == NO_ROW ? type : profile->kernel->name[kernel],
        [BY_SHAPE] = type,
        [BY_MODULE] = module == NO_ROW ? summer->no_module : summer->modules[module],
        [BY_PHASE] = summer->phases[is_stated ? PHASE_OTHER : profile->task_origin->phase[task]],
        [BY_LAYER] = wanted[BY_LAYER] ? label_layer(summer, is_stated ? NO_INTEGER : profile->task_layer->layer[task])
                                      : NO_STRING};
    own->figures.fused_with_collectives = communicates(summer, type);
    for (enum grouping grouping = BY_TYPE; grouping < GROUPING_COUNT; grouping++)
        if (wanted[grouping])
            charge(summer, grouping, names[grouping], grouping == BY_SHAPE && shapes.source ? shapes.text : NO_STRING,
                   own);
}

static void sum_tasks(struct summer *summer)
{
    const struct profile *profile = summer->profile;
    const struct task_table *tasks = profile->task;
    struct counter_columns columns = find_counter_columns(profile);
    struct roof_row roof = roof_of_device(profile, profile->account->device[0]);
    for (row_id task = 0; task < tasks->count; task++) {
        if ((!task_computes(profile, task) && !is_unnamed_kernel(profile, task)) ||
            !is_accounted_device(profile, tasks->device[task]))
            continue;
        bool is_counted = accounted_step_at(profile, tasks->start[task]) != NO_ROW;
        bool is_summed = summer->request->takes_all ? keeps_device_time(profile, tasks->start[task]) : is_counted;
        if (!is_counted && !is_summed)
            continue;
        /* A step that begins within --time is counted whole, but only in the time a step. */
        struct kernel_load load = load_of(profile, &columns, &roof, task);
        struct group own = {.figures = is_summed ? figures_of(profile, task, &load) : (struct figures){0}};
        own.figures.counted_ns = is_counted ? load.ns : 0;
        charge_groupings(summer, task, type_of_task(&summer->labeller, task), &own);
    }
}

static void sum_stated_kernels(struct summer *summer)
{
    const struct profile *profile = summer->profile;
    const struct stated_kernel_table *kernels = profile->stated_kernel;
    for (row_id row = 0; row < kernels->count && !(profile->account->gaps[0] & GAP_KERNELS); row++) {
        if (!is_accounted_device(profile, kernels->device[row]) || !profile->step_account->count)
            continue;
        double ns = stated_time_a_step(profile, row) * profile->step_account->count;
        struct group own = {.figures = {(double)stated_calls(profile, row), ns, .counted_ns = ns}};
        charge_groupings(summer, NO_ROW, kernels->type[row], &own);
    }
}

static double mean_of(struct known known)
{
    return known.ns > 0 ? known.sum / known.ns : NO_REAL;
}

static double ms_of(double ns)
{
    return round(ns) / 1e6;
}

static string_id without_quotes(const struct profile *profile, string_id shapes)
{
    const char *text = text_of(profile, shapes) + strspn(text_of(profile, shapes), "\"");
    return shapes == NO_STRING ? NO_STRING : strings_add(profile->strings, text, strcspn(text, "\""));
}

static struct kernel_use_row use_of(const struct profile *profile, enum grouping grouping, const struct group *group)
{
    const struct figures *sums = &group->figures;
    double pipes[PIPE_COUNT];
    for (enum pipe pipe = PIPE_NONE; pipe < PIPE_COUNT; pipe++)
        pipes[pipe] = mean_of(sums->pipes[pipe]);
    enum bound bound = BOUND_UNKNOWN;
    for (enum bound other = BOUND_COMPUTE; other < BOUND_COUNT; other++)
        bound = sums->bound_ns[other] > sums->bound_ns[bound] ? other : bound;
    return (struct kernel_use_row){.grouping = grouping,
                                   .name = group->name,
                                   .shapes = without_quotes(profile, group->shapes),
                                   .calls = (int64_t)MIN(sums->calls, 0x1p62),
                                   .total_ms = ms_of(sums->ns),
                                   .ms = ms_per_step(profile, sums->counted_ns),
                                   .forward_ms = ms_of(sums->phase_ns[PHASE_FORWARD]),
                                   .backward_ms = ms_of(sums->phase_ns[PHASE_BACKWARD]),
                                   .recomputation_ms = ms_of(sums->phase_ns[PHASE_RECOMPUTATION]),
                                   .optimizer_ms = ms_of(sums->phase_ns[PHASE_OPTIMIZER]),
                                   .flops = sums->with_flops > 0 ? sums->flops.sum : NO_REAL,
                                   .bytes = sums->with_bytes > 0 ? sums->bytes.sum : NO_REAL,
                                   .tflops = mean_of(sums->flops) / 1e3,
                                   .peak_tflops = mean_of(sums->roofed_flops) / 1e3,
                                   .gb_per_s = mean_of(sums->bytes),
                                   .mac = pipes[PIPE_MAC],
                                   .vec = pipes[PIPE_VEC],
                                   .scalar = pipes[PIPE_SCALAR],
                                   .mte1 = pipes[PIPE_MTE1],
                                   .mte2 = pipes[PIPE_MTE2],
                                   .mte3 = pipes[PIPE_MTE3],
                                   .fixpipe = pipes[PIPE_FIXPIPE],
                                   .cores = mean_of(sums->cores),
                                   .device_cores = mean_of(sums->device_cores),
                                   .pipe = busiest_pipe(pipes),
                                   .bound = bound,
                                   .is_estimate = sums->estimates > 0,
                                   .communicates = sums->fused_with_collectives > 0,
                                   .npu = profile->account->device[0]};
}

static void list_groups(struct summer *summer, enum grouping grouping, struct kernel_use_table *uses)
{
    const struct profile *profile = summer->profile;
    struct groups *groups = &summer->groups[grouping];
    size_t count = 0, most = summer->request->most_rows[grouping];
    struct sort_item *order = ALLOCATE(profile->memory, struct sort_item, groups->rows.count);
    for (row_id row = 0; row < groups->rows.count; row++)
        if (groups->items[row].figures.calls > 0 || groups->items[row].figures.ns > 0)
            order[count++] = (struct sort_item){~real_key(groups->items[row].figures.ns), row};
    sort_items(profile->memory, order, count);
    struct group others = {.name = intern(profile, ALL_OTHERS)};
    for (size_t i = 0; i < count; i++)
        if (count <= most || i + 1 < most)
            kernel_use_add(uses, use_of(profile, grouping, &groups->items[order[i].row]));
        else
            add_group(&others, &groups->items[order[i].row]);
    if (count > most)
        kernel_use_add(uses, use_of(profile, grouping, &others));
    memory_free(profile->memory, order);
    memory_free(profile->memory, groups->items);
    key_map_free(&groups->rows);
}

void sum_kernels(const struct profile *view, const struct sum_request *request, struct kernel_use_table *uses)
{
    const struct key_map empty = {.memory = view->memory};
    struct summer summer = {view,
                            request,
                            labeller_for(view),
                            label_modules(view),
                            intern(view, NO_MODULE),
                            .layers = empty,
                            .fused_types = empty};
    for (enum work_phase phase = PHASE_OTHER; phase < PHASE_COUNT; phase++)
        summer.phases[phase] = intern(view, PHASES[phase].name);
    for (enum grouping grouping = BY_TYPE; grouping < GROUPING_COUNT; grouping++)
        summer.groups[grouping].rows = empty;
    (is_stated_account(view) ? sum_stated_kernels : sum_tasks)(&summer);
    for (enum grouping grouping = BY_TYPE; grouping < GROUPING_COUNT; grouping++)
        list_groups(&summer, grouping, uses);
    labeller_free(&summer.labeller);
    key_map_free(&summer.layers);
    key_map_free(&summer.fused_types);
    memory_free(view->memory, summer.modules);
}

static void sum_largest(struct profile *view)
{
    static const struct sum_request REQUEST = {
        .most_rows = {[BY_TYPE] = 24, [BY_SHAPE] = 64, [BY_MODULE] = 40, [BY_PHASE] = PHASE_COUNT}};
    sum_kernels(view, &REQUEST, view->kernel_use);
}

void kernels_sums(struct profile *profile)
{
    for_each_account(profile, sum_largest, "kernel_use");
}
