#include "analyse/input/cann/join/kernels.h"

#include "analyse/input/cann/join/batches.h"
#include "analyse/model/task_key.h"
#include "schemas/enumerations.h"

enum name_role { NAME_AICPU_KERNEL = 1, NAME_AIV_KERNEL = 2 };

static uint64_t id_of(const struct profile *profile, uint32_t device, uint32_t stream, uint32_t task)
{
    return key_without_context(task_key(profile->facts, device, stream, task, NO_ID));
}

struct describer describer_for(struct profile *profile)
{
    struct key_map empty = {.memory = profile->memory};
    struct describer describer = {profile,
                                  .captured = empty,
                                  .run_time_blocks = empty,
                                  .core_names = empty,
                                  .name_roles = empty,
                                  .scheduler_streams = empty,
                                  .states = {intern(profile, "dynamic"), intern(profile, "static")},
                                  .answers = {intern(profile, "NO"), intern(profile, "YES")}};
    for (row_id row = 0; row < profile->group_stream->count; row++)
        if (profile->group_stream->runs_kernels[row])
            *key_map_at(&describer.scheduler_streams, profile->group_stream->stream[row]) = row;
    const struct captured_op_table *captured = profile->captured_op;
    for (row_id row = 0; row < captured->count; row++)
        *key_map_at(&describer.captured,
                    id_of(profile, captured->device[row], captured->stream[row], captured->task[row])) = row;

    const struct block_count_table *counts = profile->block_count;
    uint32_t *batches =
        assign_batches(profile, FLIPS_OF_DEVICE, STREAM_EVENTS(profile->device_flip), STREAM_EVENTS(counts));
    for (row_id row = 0; row < counts->count; row++)
        *key_map_at(
            &describer.run_time_blocks,
            batch_key(id_of(profile, counts->device[row], counts->stream[row], counts->task[row]), batches[row])) = row;
    memory_free(profile->memory, batches);
    return describer;
}

void describer_free(struct describer *describer)
{
    attached_free(&describer->nodes);
    attached_free(&describer->attributes);
    attached_free(&describer->tensors);
    key_map_free(&describer->captured);
    key_map_free(&describer->run_time_blocks);
    key_map_free(&describer->core_names);
    key_map_free(&describer->name_roles);
    key_map_free(&describer->scheduler_streams);
}

static string_id core_name(struct describer *describer, uint32_t core)
{
    string_id *name = key_map_at(&describer->core_names, core);
    if (*name == KEY_ABSENT) {
        const char *known = enumerator_name(CORE_TYPES, core);
        *name = known ? intern(describer->profile, known) : strings_printf(describer->profile->strings, "%u", core);
    }
    return *name;
}

static uint32_t name_roles(struct describer *describer, string_id name)
{
    uint32_t *roles = key_map_at(&describer->name_roles, name);
    if (*roles == KEY_ABSENT) {
        const char *text = text_of(describer->profile, name);
        *roles = ends_with(text, "AicpuKernel") ? NAME_AICPU_KERNEL
                 : ends_with(text, "AivKernel") ? NAME_AIV_KERNEL
                                                : 0;
    }
    return *roles;
}

/* At level 0 only the name is kept. `core` is NO_ID if unknown. */
static struct description finish(struct describer *describer, struct kernel_row row, uint32_t core)
{
    if (has_trait(describer->profile, TRAIT_CANN_LEVEL0)) {
        row = (struct kernel_row){.name = row.name, .model = row.model, .tensors = NO_ROW};
        core = NO_ID;
    }
    uint32_t of_name = name_roles(describer, row.name);
    bool is_hidden = core == CORE_WRITE_BACK || core == CORE_INVALID || core == CORE_HCCL_AI_CPU ||
                     (core == CORE_COMMUNICATION && of_name != NAME_AIV_KERNEL);
    row.core = core == NO_ID ? NO_STRING : core_name(describer, core);
    row.roles =
        (is_hidden ? 0 : KERNEL_LISTED) | (of_name ? 0 : KERNEL_COMPUTES) | (core == CORE_CUBE ? KERNEL_ON_CUBE : 0);
    row.is_stored = of_name != NAME_AICPU_KERNEL;
    return (struct description){DESCRIBED, row};
}

static string_id item_of(const struct profile *profile, row_id call)
{
    return profile->api->item[profile->call->api[call]];
}

struct description describe_node(struct describer *describer, row_id issue, struct calls_around around,
                                 string_id context_name)
{
    const struct profile *profile = describer->profile;
    const struct node_info_table *nodes = profile->node_info;
    row_id node = attached_last(&describer->nodes, around.node),
           tensors = attached_last(&describer->tensors, around.node);
    row_id attribute = attached_last(&describer->attributes, around.node);
    if (node != NO_ROW && nodes->core[node] == CORE_FFTS_PLUS)
        return (struct description){.outcome = DISCARDED};
    if (node == NO_ROW && around.hccl == NO_ROW && !has_trait(profile, TRAIT_CANN_LEVEL0))
        return (struct description){.outcome = UNDESCRIBED};

    struct kernel_row row = {.name = context_name != NO_STRING ? context_name : item_of(profile, around.node),
                             .state = describer->states[0],
                             .hf32 = describer->answers[0],
                             .attributes = attribute == NO_ROW ? NO_STRING : profile->node_attribute->text[attribute],
                             .model = NO_ID,
                             .tensors = tensors == NO_ROW ? NO_ROW : profile->tensor_info->tensors[tensors]};
    uint32_t core = CORE_CUBE, kind = profile->task_issue->kind[issue];
    if (node != NO_ROW) {
        row.name = nodes->name[node];
        row.type = nodes->type[node];
        row.state = describer->states[nodes->is_static[node]];
        row.hf32 = describer->answers[nodes->hf32[node]];
        row.blocks = nodes->blocks[node];
        row.mix_blocks = nodes->mix_blocks[node];
        core = nodes->core[node];
    }
    if (around.hccl != NO_ROW) {
        row.name = item_of(profile, around.hccl);
        core = kind == TASK_AICPU ? CORE_HCCL_AI_CPU : kind == TASK_AICORE ? CORE_COMMUNICATION : core;
    } else if (kind == TASK_AICPU && core == CORE_COMMUNICATION) {
        core = CORE_AI_CPU;
    }
    return finish(describer, row, core);
}

struct description describe_bare_kernel(struct describer *describer, row_id issue)
{
    static const uint32_t CORES[] = {
        [TASK_AICORE] = CORE_CUBE,     [TASK_AIVEC] = CORE_VECTOR, [TASK_MIX_AIC] = CORE_MIX_AIC,
        [TASK_MIX_AIV] = CORE_MIX_AIV, [TASK_SIMT] = CORE_VECTOR,  [TASK_AICPU] = CORE_AI_CPU};
    const struct profile *profile = describer->profile;
    const struct task_issue_table *issues = profile->task_issue;
    const struct captured_op_table *ops = profile->captured_op;
    if (issues->kind[issue] >= COUNT_OF(CORES))
        return (struct description){.outcome = UNDESCRIBED};
    row_id op = key_map_get(&describer->captured,
                            id_of(profile, issues->device[issue], issues->stream[issue], issues->task[issue]));
    if (op != NO_ROW)
        return finish(describer,
                      (struct kernel_row){.name = ops->name[op],
                                          .type = ops->type[op],
                                          .state = describer->states[ops->is_static[op]],
                                          .hf32 = describer->answers[ops->hf32[op]],
                                          .attributes = ops->attributes[op],
                                          .model = ops->model[op],
                                          .blocks = ops->blocks[op],
                                          .mix_blocks = ops->mix_blocks[op],
                                          .tensors = ops->tensors[op]},
                      ops->core[op]);
    string_id name = issues->kernel[issue];
    if (name == NO_STRING)
        return (struct description){.outcome = UNDESCRIBED};
    return finish(describer, (struct kernel_row){.name = name, .type = name, .model = NO_ID, .tensors = NO_ROW},
                  CORES[issues->kind[issue]]);
}

row_id add_kernel(struct describer *describer, const struct description *description, const struct launch_row *launch)
{
    if (description->outcome != DESCRIBED)
        return NO_ROW;
    struct profile *profile = describer->profile;
    const struct task_issue_table *issues = profile->task_issue;
    row_id issue = launch->issue;
    struct kernel_row row = description->row;
    row.global_task = profile->launch->count;
    row.model = row.model == NO_ID ? launch->model : row.model;
    if (key_map_get(&describer->scheduler_streams, issues->stream[issue]) != KEY_ABSENT) {
        row.is_stored = false;
        row.roles &= ~KERNEL_COMPUTES;
    }
    row.grid_size = issues->grid_size[issue];
    row.block_size = issues->block_size[issue];
    if (issues->blocks[issue] != NO_ID) {
        row.blocks = issues->blocks[issue];
        row.mix_blocks = issues->mix_blocks[issue];
    }
    uint64_t id = id_of(profile, issues->device[issue], issues->stream[issue], issues->task[issue]);
    row_id decided = key_map_get(&describer->run_time_blocks, batch_key(id, launch->batch));
    if (decided != NO_ROW) {
        row.blocks = profile->block_count->blocks[decided];
        row.mix_blocks = profile->block_count->mix_blocks[decided];
    }
    return kernel_add(profile->kernel, row);
}
