#include "analyse/cli/diff_run.h"

#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/input/kineto/gpu_facts.h"
#include "analyse/job/jobs.h"
#include "analyse/job/servers.h"
#include "analyse/model/rank_digest.h"
#include "analyse/model/steps.h"

#include <stdlib.h>

struct collector {
    struct diff_run *run;
    struct comparison *comparison;
    struct digest_store store;
    struct job_rank *capture; /* the one being read */
    struct error *error;
    bool has_failed;
};

static void add_setting(json_t *settings, const char *name, const char *value)
{
    if (*value)
        json_object_set_new(settings, name, json_string(value));
}

/* PyTorch's own trace has no list of its settings, but shows them. */
static void add_evident_settings(json_t *settings, const struct profile *profile)
{
    bool has_shapes = false, has_stacks = false;
    for (row_id op = 0; op < profile->op->count; op++) {
        has_shapes |= profile->op->shapes[op] != NO_STRING;
        has_stacks |= profile->op->stack[op] != NO_STRING;
    }
    json_object_set_new(settings, "record_shapes", json_boolean(has_shapes));
    json_object_set_new(settings, "with_stack", json_boolean(has_stacks));
    json_object_set_new(settings, "profile_memory", json_boolean(profile->memory_event->count > 0));
}

/* What changes the measured times, or what they mean. The schedule and the form of the outputs do neither. */
static json_t *settings_of(const struct capture *capture, const struct profile *profile)
{
    static const char *const RECORDED[][3] = {{"common_config", "activities", "activities"},
                                              {"common_config", "record_shapes", "record_shapes"},
                                              {"common_config", "profile_memory", "profile_memory"},
                                              {"common_config", "with_stack", "with_stack"},
                                              {"common_config", "with_modules", "with_modules"},
                                              {"common_config", "with_flops", "with_flops"},
                                              {"experimental_config", "_aic_metrics", "aic_metrics"},
                                              {"experimental_config", "_l2_cache", "l2_cache"},
                                              {"experimental_config", "_mstx", "mstx"},
                                              {"experimental_config", "_op_attr", "op_attr"},
                                              {"experimental_config", "record_op_args", "record_op_args"}};
    const struct facts *facts = &capture->facts;
    const json_t *config = json_object_get(capture->profiler_info, "config");
    json_t *settings = json_object();
    add_setting(settings, "level", facts->level);
    add_setting(settings, "platform", facts->traits & TRAIT_GPU ? "GPU" : facts->traits & TRAIT_DEVICE ? "NPU" : "");
    add_setting(settings, "chip", facts->chip ? facts->chip->name : json_text_at(facts->metadata, GPU_MODEL_KEY));
    add_setting(settings, "cann_version", facts->cann_version);
    add_setting(settings, "torch_npu_version", facts->torch_npu_version);
    add_setting(settings, "device_records",
                facts->traits & TRAIT_MSPTI    ? "mspti"
                : facts->traits & TRAIT_DEVICE ? "CANN"
                : facts->traits & TRAIT_GPU    ? "PyTorch"
                                               : "none");
    json_object_set_new(settings, "step_marks", json_boolean(profile->step->count && !has_found_steps(profile)));
    json_object_set_new(settings, "devices", json_integer(profile->account->count ? *profile->account->devices : 0));
    if (*profile->identity->world)
        json_object_set_new(settings, "world_size", json_integer(*profile->identity->world));
    if (facts->traits & TRAIT_KINETO)
        add_evident_settings(settings, profile);
    for (size_t i = 0; i < COUNT_OF(RECORDED); i++)
        json_object_set(settings, RECORDED[i][2],
                        json_object_get(json_object_get(config, RECORDED[i][0]), RECORDED[i][1]));
    return settings;
}

/* The order of a list of activities means nothing. */
static bool is_same_setting(const json_t *base, const json_t *new)
{
    if (!json_is_array(base) || json_array_size(base) != json_array_size(new))
        return json_equal(base, new);
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(base); i++)
        for (size_t j = 0; j < json_array_size(new); j++)
            found += json_equal(json_array_get(base, i), json_array_get(new, j));
    return found == json_array_size(base);
}

static void add_value(struct buffer *text, const json_t *value)
{
    char *dump = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    buffer_add_text(text, dump ? dump : json_is_string(value) ? json_string_value(value) : "?");
    free(dump);
}

static bool follows_platform(const char *setting)
{
    return text_equal(setting, "platform") || text_equal(setting, "chip") || text_equal(setting, "device_records");
}

const char *changed_settings(struct memory *memory, json_t *base, const json_t *new)
{
    struct buffer text = {.memory = memory};
    const char *name;
    json_t *before;
    const char *platform = json_text_at(base, "platform"), *new_platform = json_text_at(new, "platform");
    bool is_across = *platform && *new_platform && !text_equal(platform, new_platform);
    json_object_foreach(base, name, before)
    {
        const json_t *after = json_object_get(new, name);
        if (!after || is_same_setting(before, after) || (is_across && follows_platform(name)))
            continue;
        buffer_add_text(&text, memory_printf(memory, "%s%s ", text.length ? ", " : "", name));
        add_value(&text, before);
        buffer_add_text(&text, " -> ");
        add_value(&text, after);
    }
    return buffer_text(&text);
}

/* The capture's own budget ends with the visit, so its summary is copied into the run's. */
static void keep_capture(void *context, const struct capture *capture, const struct profile *profile)
{
    struct collector *collector = context;
    struct diff_run *run = collector->run;
    struct job_rank *kept = collector->capture;
    struct buffer bytes = {.memory = run->input.memory};
    digest_encode(profile, &bytes);
    collector->has_failed = !digest_decode(&bytes, &collector->store, kept, collector->error);
    buffer_free(&bytes);
    kept->rank = capture->facts.rank;
    run->costs[kept->capture] = comparison_measure(collector->comparison, profile);
    json_array_set_new(run->settings, kept->capture, settings_of(capture, profile));
}

static const char *common_folder(struct memory *memory, const struct capture_runs *runs)
{
    const char *first = runs->items->location->relative;
    size_t length = (size_t)(path_name(first) - first);
    for (size_t i = 1; i < runs->count; i++)
        while (length && (first[length - 1] != '/' || strncmp(first, runs->items[i].location->relative, length) != 0))
            length--;
    return memory_printf(memory, "%.*s", (int)(MAX(length, 1) - 1), first);
}

static bool has_steps(const struct diff_run *run, const struct job *job)
{
    for (size_t i = 0; i < job->rank_count; i++)
        if (run->costs[job->ranks[i].capture].step_count)
            return true;
    return false;
}

static const char *what_is_lacking(const struct diff_run *run)
{
    const struct verb_input *input = &run->input;
    if (!run->jobs.count)
        return "could be read";
    if (input->damaged)
        return "has a step that its damage left whole";
    if (input->settings.steps.count)
        return "has a whole step that --steps names";
    if (input->settings.time.end)
        return "has a whole step that starts within --time";
    return run->jobs.items->ranks->profile.step->count ? "has a whole step: each is empty or cut short"
                                                       : "has operators or device work to compare";
}

bool diff_run_read(struct diff_run *run, struct comparison *comparison, struct error *error)
{
    struct verb_input *input = &run->input;
    struct memory *memory = input->memory;
    size_t count = input->runs.count;
    struct job_rank *captures = ALLOCATE(memory, struct job_rank, count);
    struct collector collector = {run, comparison, digest_store_create(memory), .error = error};
    struct visit visit = {.kept_tables = memory_printf(memory, "%s %s op memory_event", COMPARED_TABLES, DIGEST_TABLES),
                          .look = keep_capture,
                          .context = &collector};
    input->added_traits = TRAIT_EVERY_CLASS;
    run->costs = ALLOCATE(memory, struct capture_costs, count);
    run->settings = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct capture_run *capture = &input->runs.items[i];
        captures[i] = (struct job_rank){capture->rank, i, capture->location->relative, .output = ""};
        collector.capture = &captures[i];
        json_array_append_new(run->settings, json_null());
        if (!verb_input_visit(input, capture, &visit, error) || collector.has_failed)
            return false;
    }
    run->jobs = sort_into_jobs(memory, captures, set_servers_apart(memory, captures, count));
    memory_free(memory, captures);
    run->with_steps = (struct run_jobs){ALLOCATE(memory, const struct job *, run->jobs.count), 0,
                                        common_folder(memory, &input->runs)};
    for (const struct job *job = run->jobs.items; job < run->jobs.items + run->jobs.count; job++)
        if (has_steps(run, job))
            run->with_steps.items[run->with_steps.count++] = job;
    return run->with_steps.count ||
           error_set(error, "no capture in %s %s", input->settings.folder, what_is_lacking(run));
}

void diff_run_close(struct diff_run *run)
{
    verb_input_close(&run->input);
    json_decref(run->settings);
}
