/* Turns each task_track into launches, by the calls around it: kernels, tasks of collectives, and all the rest. */
#include "analyse/input/cann/join/batches.h"
#include "analyse/input/cann/join/kernels.h"
#include "analyse/model/passes.h"
#include "schemas/limits.h"

#define CONTEXT_SLOTS 0x10001

struct launcher {
    struct profile *profile;
    struct call_tree tree;
    struct describer describer;
    struct attached contexts, hccl_contexts, hccl_infos, hccl_ops;
    row_id *collectives;   /* by node call */
    struct key_map graphs; /* rows of captured_stream, by stream and batch */
    int64_t *graph_ends;
    row_id *context_infos; /* by context; all NO_ROW between two tracks */
    uint8_t *is_visited;   /* by call */
    int64_t revisits_left;
    uint64_t overfull;
};

static uint64_t graph_key(uint32_t device, uint32_t stream, uint32_t batch)
{
    return key_of_pair(device << 16 | stream, batch);
}

/* The nth graph that is captured on a stream runs in its batch n. */
static void index_graphs(struct launcher *launcher)
{
    const struct captured_stream_table *graphs = launcher->profile->captured_stream;
    struct key_map counts = {.memory = launcher->profile->memory};
    launcher->graph_ends = ALLOCATE(launcher->profile->memory, int64_t, graphs->count);
    for (row_id row = 0; row < graphs->count; row++) {
        uint32_t *latest = key_map_at(&counts, graph_key(graphs->device[row], graphs->stream[row], 0));
        if (!graphs->destroyed[row])
            *latest = *latest == KEY_ABSENT ? 0 : *latest + 1;
        row_id *graph = key_map_at(&launcher->graphs, graph_key(graphs->device[row], graphs->stream[row], *latest));
        if (!graphs->destroyed[row])
            *graph = row;
        if (*graph != NO_ROW)
            launcher->graph_ends[*graph] = graphs->destroyed[row] ? graphs->time[row] : INT64_MAX;
    }
    key_map_free(&counts);
}

static uint32_t model_of(const struct launcher *launcher, row_id issue, uint32_t batch, row_id model_call)
{
    const struct profile *profile = launcher->profile;
    const struct task_issue_table *issues = profile->task_issue;
    if (model_call != NO_ROW)
        return (uint32_t)profile->api->item_id[profile->call->api[model_call]];
    row_id graph = key_map_get(&launcher->graphs, graph_key(issues->device[issue], issues->stream[issue], batch));
    bool is_alive = graph != NO_ROW && profile->captured_stream->time[graph] <= issues->time[issue] &&
                    issues->time[issue] <= launcher->graph_ends[graph];
    return is_alive ? profile->captured_stream->model[graph] : NO_ID;
}

static uint8_t roles_of(const struct profile *profile, row_id call)
{
    return profile->api->roles[profile->call->api[call]];
}

static void add_launch(struct launcher *launcher, struct launch_row launch, const struct description *description)
{
    launch.kernel = add_kernel(&launcher->describer, description, &launch);
    launch_add(launcher->profile->launch, launch);
}

/* A call whose end is damaged can span a whole capture, and each of its launches would walk all of its lists. */
static bool may_visit(struct launcher *launcher, row_id call)
{
    const struct hccl_contexts_table *ranges = launcher->profile->hccl_contexts;
    row_id context = attached_first(&launcher->contexts, call), info = attached_first(&launcher->hccl_infos, call);
    row_id range = attached_first(&launcher->hccl_contexts, call);
    bool is_revisit = launcher->is_visited[call];
    launcher->is_visited[call] = true;
    if (!is_revisit || (context == NO_ROW && info == NO_ROW && range == NO_ROW))
        return true;
    for (; context != NO_ROW && launcher->revisits_left >= 0; context = launcher->contexts.next[context])
        launcher->revisits_left--;
    for (; info != NO_ROW && launcher->revisits_left >= 0; info = launcher->hccl_infos.next[info])
        launcher->revisits_left--;
    for (; range != NO_ROW && launcher->revisits_left >= 0; range = launcher->hccl_contexts.next[range])
        launcher->revisits_left -= 1 + MAX((int64_t)ranges->last[range] - ranges->first[range], 0);
    launcher->overfull += launcher->revisits_left < 0;
    return launcher->revisits_left >= 0;
}

/* Of several lists of contexts on one node, the last counts. */
static row_id last_context_list(const struct launcher *launcher, row_id node)
{
    row_id list = NO_ROW;
    for (row_id row = attached_first(&launcher->contexts, node); row != NO_ROW; row = launcher->contexts.next[row])
        list = launcher->profile->node_context->opens_list[row] ? row : list;
    return list;
}

static void add_kernel_launches(struct launcher *launcher, struct launch_row launch, struct calls_around around)
{
    const struct profile *profile = launcher->profile;
    const struct node_context_table *contexts = profile->node_context;
    uint8_t kind = profile->task_issue->kind[launch.issue];
    bool may_have_contexts = !has_wide_task_ids(profile->facts) && (kind <= TASK_SIMT || kind == TASK_FFTS_PLUS);
    row_id list =
        may_have_contexts && may_visit(launcher, around.node) ? last_context_list(launcher, around.node) : NO_ROW;
    struct description description =
        describe_node(&launcher->describer, launch.issue, around, list == NO_ROW ? NO_STRING : contexts->name[list]);
    for (row_id row = list; row != NO_ROW && description.outcome != DISCARDED; row = launcher->contexts.next[row]) {
        launch.context = contexts->context[row];
        add_launch(launcher, launch, &description);
    }
    /* With contexts, the task around them is no kernel of its own. */
    if (list != NO_ROW) {
        description.outcome = UNDESCRIBED;
        launch.collective = NO_ROW;
    }
    launch.context = NO_ID;
    add_launch(launcher, launch, &description);
}

static row_id collective_of(struct launcher *launcher, row_id node, uint32_t model)
{
    struct profile *profile = launcher->profile;
    row_id *collective = &launcher->collectives[node];
    if (*collective == NO_ROW) {
        row_id description = attached_first(&launcher->describer.nodes, node);
        *collective =
            collective_launch_add(profile->collective_launch,
                                  (struct collective_launch_row){
                                      node, description == NO_ROW ? NO_STRING : profile->node_info->type[description],
                                      model, attached_first(&launcher->hccl_ops, node)});
    }
    return *collective;
}

static row_id *context_info(const struct launcher *launcher, uint32_t context)
{
    return &launcher->context_infos[MIN(context, CONTEXT_SLOTS - 1)];
}

static void add_collective_launches(struct launcher *launcher, struct launch_row launch, row_id hccl)
{
    struct profile *profile = launcher->profile;
    const uint32_t *info_contexts = profile->hccl_info->context;
    bool visits = may_visit(launcher, hccl);
    row_id first_info = visits ? attached_first(&launcher->hccl_infos, hccl) : NO_ROW;
    row_id first_range = visits ? attached_first(&launcher->hccl_contexts, hccl) : NO_ROW;
    for (row_id info = first_info; info != NO_ROW; info = launcher->hccl_infos.next[info])
        *context_info(launcher, info_contexts[info]) = info;

    for (row_id range = first_range; range != NO_ROW; range = launcher->hccl_contexts.next[range]) {
        for (launch.context = profile->hccl_contexts->first[range];
             launch.context <= profile->hccl_contexts->last[range]; launch.context++) {
            launch.hccl_info = *context_info(launcher, launch.context);
            launch_add(profile->launch, launch);
        }
    }
    for (row_id info = first_info; info != NO_ROW; info = launcher->hccl_infos.next[info]) {
        if (*context_info(launcher, info_contexts[info]) != info)
            continue;
        *context_info(launcher, info_contexts[info]) = NO_ROW;
        launch.context = info_contexts[info];
        launch.hccl_info = info;
        if (first_range == NO_ROW)
            launch_add(profile->launch, launch);
    }
    if (first_range == NO_ROW && first_info != NO_ROW)
        return;
    launch.context = NO_ID;
    launch.hccl_info = NO_ROW;
    launch.collective = first_range == NO_ROW ? launch.collective : NO_ROW;
    launch_add(profile->launch, launch);
}

static void add_launches(struct launcher *launcher, row_id issue, uint32_t batch, struct calls_around around)
{
    const struct profile *profile = launcher->profile;
    uint8_t kind = profile->task_issue->kind[issue];
    struct launch_row launch = {.issue = issue,
                                .batch = batch,
                                .context = NO_ID,
                                .model = model_of(launcher, issue, batch, around.model),
                                .call = around.node,
                                .kernel = NO_ROW,
                                .collective = NO_ROW,
                                .hccl_info = NO_ROW};
    bool is_collective = around.node != NO_ROW && around.hccl != NO_ROW;
    if (is_collective) {
        launch.collective = collective_of(launcher, around.node, launch.model);
        launch.is_master = (roles_of(profile, around.hccl) & API_MASTER) != 0;
    }
    if (around.node != NO_ROW && !(roles_of(profile, around.node) & API_NO_KERNELS) &&
        (kind <= TASK_STARS_COMMON || (kind == TASK_FFTS_PLUS && !is_collective))) {
        launch.hccl_info = is_collective ? attached_last(&launcher->hccl_infos, around.hccl) : NO_ROW;
        add_kernel_launches(launcher, launch, around);
    } else if (is_collective) {
        add_collective_launches(launcher, launch, around.hccl);
    } else {
        launch.call = around.parent;
        if ((kind == TASK_MIX_AIC || kind == TASK_MIX_AIV) && !has_wide_task_ids(profile->facts))
            launch.context = 0;
        struct description description = describe_bare_kernel(&launcher->describer, issue);
        add_launch(launcher, launch, &description);
    }
}

void link_launches(struct profile *profile)
{
    struct memory *memory = profile->memory;
    const struct task_issue_table *issues = profile->task_issue;
    struct launcher launcher = {
        .profile = profile,
        .tree = call_tree_build(profile),
        .collectives = no_rows(memory, profile->call->count),
        .graphs = {.memory = memory},
        .is_visited = ALLOCATE(memory, uint8_t, profile->call->count),
        .revisits_left = SPARE_REVISITS + 16 * (int64_t)issues->count,
        .context_infos =
            no_rows(memory, profile->hccl_info->count || profile->hccl_contexts->count ? CONTEXT_SLOTS : 0)};
    struct call_tree *tree = &launcher.tree;
    launcher.describer = describer_for(profile);
    const struct attachment attachments[] = {
        ATTACHMENT(&launcher.hccl_infos, ON_HCCL, profile->hccl_info),
        ATTACHMENT(&launcher.describer.nodes, ON_NODE, profile->node_info),
        ATTACHMENT(&launcher.describer.tensors, ON_OUTER_NODE, profile->tensor_info),
        ATTACHMENT(&launcher.describer.attributes, ON_OUTER_NODE, profile->node_attribute),
        ATTACHMENT(&launcher.contexts, ON_OUTER_NODE, profile->node_context),
        ATTACHMENT(&launcher.hccl_ops, ON_OUTER_NODE, profile->hccl_op_info),
        ATTACHMENT(&launcher.hccl_contexts, ON_HCCL, profile->hccl_contexts)};
    call_tree_attach(tree, attachments, COUNT_OF(attachments));
    index_graphs(&launcher);
    table_reserve(&profile->launch->any,
                  (size_t)issues->count + profile->hccl_info->count + profile->node_context->count);
    table_reserve(&profile->kernel->any, profile->node_info->count);

    uint32_t *batches =
        assign_batches(profile, FLIPS_OF_HOST, STREAM_EVENTS(profile->host_flip), STREAM_EVENTS(issues));
    struct span_cursor cursor = span_cursor_for(memory, tree->spans, tree->parent);
    for (row_id issue = 0; issue < issues->count; issue++)
        add_launches(&launcher, issue, batches[issue],
                     call_tree_around(tree, &cursor, issues->thread[issue], issues->time[issue]));

    problems_raise(profile->problem_log, PROBLEM_overfull_call, launcher.overfull, NULL);
    span_cursor_free(&cursor);
    memory_free(memory, launcher.is_visited);
    memory_free(memory, batches);
    memory_free(memory, launcher.graph_ends);
    memory_free(memory, launcher.context_infos);
    key_map_free(&launcher.graphs);
    memory_free(memory, launcher.collectives);
    attached_free(&launcher.contexts);
    attached_free(&launcher.hccl_ops);
    attached_free(&launcher.hccl_contexts);
    attached_free(&launcher.hccl_infos);
    describer_free(&launcher.describer);
    call_tree_free(tree);
}
