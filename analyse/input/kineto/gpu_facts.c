#include "analyse/input/kineto/gpu_facts.h"

#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/input/kineto/categories.h"
#include "analyse/input/kineto/text.h"
#include "analyse/model/job.h"

/* Far more than the groups of one rank hold. */
#define MOST_LISTED_MEMBERS (4 * (size_t)MOST_RANKS)

struct survey {
    bool is_used[MOST_GPUS];
    size_t device_count;
    json_t *properties, *distributed;
};

static void survey_events(struct text_stream *text, struct survey *survey)
{
    for (struct json_event event; json_trace_next(text, &event);) {
        uint32_t device = !event.is_unclear && is_gpu_work(category_of(&event)) ? gpu_of(&event) : UINT32_MAX;
        if (device == UINT32_MAX || survey->is_used[device])
            continue;
        survey->is_used[device] = true;
        survey->device_count++;
    }
    json_stream_leave(text);
}

static void survey_trace(struct text_stream *text, struct survey *survey)
{
    json_stream_enter(text, '{');
    struct text_span value;
    for (enum torch_key key; (key = torch_next_member(text, &value)) != TORCH_END && key != TORCH_CUT;) {
        json_t **kept = key == TORCH_DEVICES       ? &survey->properties
                        : key == TORCH_DISTRIBUTED ? &survey->distributed
                                                   : NULL;
        if (kept && !*kept)
            *kept = json_loadb(value.at, span_length(value), 0, NULL);
        if (key == TORCH_EVENTS)
            survey_events(text, survey);
    }
}

/* The names that torch_npu's users give the groups, for those of Megatron and of a device mesh. */
static const char *role_of_group(const char *description)
{
    static const char *const ROLES[][2] = {{"default_pg", "default_group"},
                                           {"TENSOR_MODEL_PARALLEL_GROUP", "tp"},
                                           {"PIPELINE_MODEL_PARALLEL_GROUP", "pp"},
                                           {"DATA_PARALLEL_GROUP", "dp"},
                                           {"CONTEXT_PARALLEL_GROUP", "cp"},
                                           {"EXPERT_MODEL_PARALLEL_GROUP", "ep"},
                                           {"undefined", ""}};
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (text_equal(description, ROLES[i][0]))
            return ROLES[i][1];
    return description + (starts_with(description, "mesh_") ? strlen("mesh_") : 0);
}

/* PyTorch lists no ranks for a group that has them all. */
static json_t *members_of(const json_t *group, int64_t world)
{
    json_t *listed = json_object_get(group, "ranks");
    if (json_array_size(listed))
        return json_incref(listed);
    json_t *all = json_array();
    for (int64_t rank = 0; json_integer_at(group, "pg_size", 0) == world && rank < world; rank++)
        json_array_append_new(all, json_integer(rank));
    return all;
}

static void describe_job(json_t *metadata, const json_t *distributed)
{
    int64_t world = json_integer_at(distributed, "world_size", 0);
    if (world <= 0 || world >= MOST_RANKS)
        return;
    json_object_set_new(metadata, "distributed_args", json_pack("{sI}", "world_size", (json_int_t)world));
    const json_t *listed = json_object_get(distributed, "pg_config");
    json_t *groups = json_object();
    for (size_t i = 0, members = 0; i < json_array_size(listed) && members < MOST_LISTED_MEMBERS; i++) {
        const json_t *group = json_array_get(listed, i);
        json_t *ranks = members_of(group, world);
        members += json_array_size(ranks);
        if (json_array_size(ranks) && *json_text_at(group, "pg_name"))
            json_object_set_new(groups, json_text_at(group, "pg_name"),
                                json_pack("{ss sO}", "group_name", role_of_group(json_text_at(group, "pg_desc")),
                                          "global_ranks", ranks));
        json_decref(ranks);
    }
    if (json_object_size(groups))
        json_object_set(metadata, "parallel_group_info", groups);
    json_decref(groups);
}

static void take_survey(struct capture *capture, const struct survey *survey)
{
    struct facts *facts = &capture->facts;
    facts->traits |= TRAIT_GPU;
    facts->devices = ALLOCATE(capture->memory, struct device_facts, survey->device_count);
    facts->device_count = 0;
    for (uint32_t id = 0; id < MOST_GPUS; id++)
        if (survey->is_used[id])
            facts->devices[facts->device_count++] =
                (struct device_facts){.id = id, .start = facts->start, .end = facts->end};
    json_t *found = json_object();
    for (size_t i = 0; i < json_array_size(survey->properties); i++) {
        const json_t *gpu = json_array_get(survey->properties, i);
        if (json_integer_at(gpu, "id", -1) == facts->devices[0].id && *json_text_at(gpu, "name"))
            json_object_set(found, GPU_MODEL_KEY, json_object_get(gpu, "name"));
    }
    json_object_update_missing(facts->metadata, found);
    json_decref(found);
}

void take_gpu_facts(struct capture *capture, const char *path)
{
    if (capture->facts.traits & (TRAIT_DEVICE | TRAIT_CANN))
        return;
    struct error ignored;
    struct survey survey = {0};
    struct text_stream text = text_stream_open(capture->memory, open_regular(path, &ignored));
    survey_trace(&text, &survey);
    text_stream_close(&text);
    if (survey.device_count)
        take_survey(capture, &survey);
    json_t *job = json_object();
    describe_job(job, survey.distributed);
    json_object_update_missing(capture->facts.metadata, job);
    json_decref(job);
    json_decref(survey.properties);
    json_decref(survey.distributed);
}
