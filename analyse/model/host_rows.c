#include "analyse/model/host_rows.h"

#include "analyse/model/sort.h"

uint8_t api_roles(const struct profile *profile, const struct api_row *api)
{
    const char *name = text_of(profile, api->name), *mode = text_of(profile, api->mode);
    uint8_t roles = text_equal(name, "ModelLoad") ? API_MODEL_LOAD : 0;
    if (api->level == LEVEL_NODE && text_equal(mode, "launch"))
        roles |= API_LAUNCH;
    if (api->level == LEVEL_NODE && (text_equal(mode, "step_info") || starts_with(text_of(profile, api->item), "Lccl")))
        roles |= API_NO_KERNELS;
    if (api->level == LEVEL_HCCL && text_equal(mode, "master"))
        roles |= API_MASTER;
    if (api->level == LEVEL_ACL && (text_equal(name, "aclrtRecordEvent") || text_equal(name, "aclrtStreamWaitEvent")))
        roles |= API_EVENT;
    return roles;
}

static uint64_t higher_level_first(const void *context, row_id call)
{
    const struct profile *profile = context;
    return ~(uint64_t)profile->api->level[profile->call->api[call]];
}

void order_calls(struct profile *profile)
{
    struct memory *memory = profile->memory;
    row_id *order = rows_by_integer(memory, profile->call->start, profile->call->count);
    sort_ties(memory, order, profile->call->count, profile->call->start, higher_level_first, profile);
    table_select(&profile->call->any, order, profile->call->count);
    memory_free(memory, order);
}

/* Of two equal spans, the one that was written later is the parent. */
static uint64_t parent_first(const void *context, row_id op)
{
    const struct op_table *ops = context;
    uint64_t length = (uint64_t)(ops->end[op] - ops->start[op]);
    return ~(MIN(length, UINT32_MAX) << 32 | op);
}

void order_ops(struct profile *profile)
{
    struct op_table *ops = profile->op;
    row_id *order = rows_by_integer(profile->memory, ops->start, ops->count);
    sort_ties(profile->memory, order, ops->count, ops->start, parent_first, ops);
    table_select(&ops->any, order, ops->count);
    table_resize(&profile->op_arrival->any, ops->count);
    for (row_id op = 0; op < ops->count; op++)
        profile->op_arrival->op[order[op]] = op;
    memory_free(profile->memory, order);
}

struct text_span take_outermost_frame(struct text_span *stack)
{
    const char *separator = memrchr(stack->at, ';', span_length(*stack));
    struct text_span frame = {separator ? separator + 1 : stack->at, stack->end};
    stack->end = separator ? separator : stack->at;
    return span_trimmed(frame);
}
