#include "collect/common/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "collect/common/setting_value.h"
#include "collect/npucollect.h"

#define MOST_SECONDS 1e9
#define MOST_STEPS 1e9
#define SERVICE_TIME_LIMIT 7200 /* msServiceProfiler's ceiling for timelimit */

static const struct choice span_levels[] = {{"ERROR", NPUCOLLECT_ERROR},       {"INFO", NPUCOLLECT_INFO},
                                            {"DETAILED", NPUCOLLECT_DETAILED}, {"VERBOSE", NPUCOLLECT_VERBOSE},
                                            {"L0", NPUCOLLECT_ERROR},          {"L1", NPUCOLLECT_INFO},
                                            {"L2", NPUCOLLECT_DETAILED},       {NULL, 0}};
static const struct choice device_modes[] = {
    {"auto", DEVICE_AUTO}, {"acl", DEVICE_ACL}, {"mspti", DEVICE_MSPTI}, {"none", DEVICE_NONE}, {NULL, 0}};
static const struct choice torch_modes[] = {
    {"off", TORCH_OFF}, {"auto", TORCH_OFFERED}, {"on", TORCH_NAMED}, {NULL, 0}};
static const struct choice activities[] = {{"cpu", ACTIVITY_CPU}, {"npu", ACTIVITY_NPU}, {NULL, 0}};
static const char *const schedule_parts[SCHEDULE_PARTS] = {"wait", "warmup", "active", "repeat", "skip_first"};

/* torch_npu's names, then ACL's. */
static const struct choice aic_metrics[] = {{"ArithmeticUtilization", 0},
                                            {"PipeUtilization", 1},
                                            {"Memory", 2},
                                            {"MemoryL0", 3},
                                            {"ResourceConflictRatio", 4},
                                            {"MemoryUB", 5},
                                            {"L2Cache", 6},
                                            {"PipeExecuteUtilization", 7},
                                            {"MemoryAccess", 8},
                                            {"AiCoreNone", AIC_METRICS_NONE},
                                            {"ACL_AICORE_ARITHMETIC_UTILIZATION", 0},
                                            {"ACL_AICORE_PIPE_UTILIZATION", 1},
                                            {"ACL_AICORE_MEMORY_BANDWIDTH", 2},
                                            {"ACL_AICORE_L0B_AND_WIDTH", 3},
                                            {"ACL_AICORE_RESOURCE_CONFLICT_RATIO", 4},
                                            {"ACL_AICORE_MEMORY_UB", 5},
                                            {"ACL_AICORE_L2_CACHE", 6},
                                            {"ACL_AICORE_PIPE_EXECUTE_UTILIZATION", 7},
                                            {"ACL_AICORE_MEMORY_ACCESS", 8},
                                            {"ACL_AICORE_NONE", AIC_METRICS_NONE},
                                            {"none", AIC_METRICS_NONE},
                                            {NULL, 0}};

static const struct choice acl_flags[] = {{"ACL_PROF_ACL_API", 0x1},
                                          {"ACL_PROF_TASK_TIME", 0x2},
                                          {"ACL_PROF_AICORE_METRICS", 0x4},
                                          {"ACL_PROF_AICPU", 0x8},
                                          {"ACL_PROF_L2CACHE", 0x10},
                                          {"ACL_PROF_HCCL_TRACE", 0x20},
                                          {"ACL_PROF_TRAINING_TRACE", 0x40},
                                          {"ACL_PROF_MSPROFTX", 0x80},
                                          {"ACL_PROF_RUNTIME_API", 0x100},
                                          {"ACL_PROF_GE_API_L0", 0x200},
                                          {"ACL_PROF_TASK_TIME_L0", 0x800},
                                          {"ACL_PROF_TASK_MEMORY", 0x1000},
                                          {"ACL_PROF_TASK_TIME_L2", 0x2000},
                                          {"ACL_PROF_OP_ATTR", 0x4000},
                                          {"ACL_PROF_TASK_TIME_L3", 0x8000},
                                          {"ACL_PROF_GE_API_L1", 0x1000000},
                                          {"ACL_PROF_API_STATS", 0x400000000},
                                          {"ACL_PROF_AICORE_SHAPE", 0x800000000},
                                          {NULL, 0}};

void settings_defaults(struct settings *settings)
{
    *settings = (struct settings){.span_level = NPUCOLLECT_INFO,
                                  .step_limit = SETTINGS_UNSET,
                                  .aic_metrics = SETTINGS_UNSET,
                                  .schedule = {1, 1, 3, 1, 0},
                                  .activities = ACTIVITY_CPU | ACTIVITY_NPU,
                                  .hccn_interval = 15,
                                  .imc_interval = 2,
                                  .perf_hz = 99};
}

static bool set_span_level(struct settings *settings, const json_t *value, struct failure *failure)
{
    return value_integer(value, 0, UINT16_MAX, &settings->span_level, failure) ||
           value_choice(value, span_levels, &settings->span_level, failure);
}

static bool set_time_limit(struct settings *settings, const json_t *value, struct failure *failure)
{
    if (!value_number(value, 0, MOST_SECONDS, &settings->time_limit, failure))
        return false;
    if (settings->time_limit > SERVICE_TIME_LIMIT)
        settings->time_limit = SERVICE_TIME_LIMIT;
    return true;
}

static bool set_task_time(struct settings *settings, const json_t *value, struct failure *failure)
{
    enum { BY_TORCH = 3 };
    int64_t mode = 0;
    if (!value_integer(value, 0, BY_TORCH, &mode, failure))
        return FAIL(failure, "expected 0 (off), 1 (ACL), 2 (mspti) or 3 (PyTorch)");
    settings->device = mode == BY_TORCH ? DEVICE_AUTO : mode;
    if (mode == BY_TORCH)
        settings->torch = TORCH_NAMED;
    else if (settings->torch == TORCH_OFFERED)
        settings->torch = TORCH_OFF;
    return true;
}

/* "L0" or "L1", then optionally ";seconds". Flags that aclDataTypeConfig names win, in either order. */
static bool set_task_time_level(struct settings *settings, const json_t *value, struct failure *failure)
{
    static const int64_t level_flags[] = {0x880, 0x83};
    const char *text = json_string_value(value);
    if (text && !*text)
        return true;
    const char *rest = text && (text[0] | 0x20) == 'l' && (text[1] == '0' || text[1] == '1') ? text + 2 : NULL;
    if (rest && *rest == ';')
        rest = parse_decimal(rest + 1, &settings->acl_time_limit);
    if (!rest || *rest || !(settings->acl_time_limit >= 0 && settings->acl_time_limit <= MOST_SECONDS))
        return FAIL(failure, "expected L0 or L1, optionally with seconds as in \"L1;30\"");
    settings->level = text[1] - '0';
    if (!settings->acl_flags)
        settings->acl_flags = level_flags[settings->level];
    return true;
}

static bool set_acl_flags(struct settings *settings, const json_t *value, struct failure *failure)
{
    int64_t flags = 0;
    if (!value_choices(value, acl_flags, &flags, failure))
        return false;
    if (flags)
        settings->acl_flags = flags;
    return true;
}

static bool set_activities(struct settings *settings, const json_t *value, struct failure *failure)
{
    return (value_choices(value, activities, &settings->activities, failure) && settings->activities) ||
           FAIL(failure, "expected cpu, npu or cpu,npu");
}

static bool set_schedule_part(struct settings *settings, const char *item, size_t length)
{
    for (size_t part = 0; part < SCHEDULE_PARTS; part++) {
        size_t name_length = strlen(schedule_parts[part]);
        if (length < name_length + 2 || strncmp(item, schedule_parts[part], name_length) != 0 ||
            item[name_length] != '=')
            continue;
        char *end = NULL;
        int64_t steps = settings->schedule[part] = strtoll(item + name_length + 1, &end, 10);
        return end == item + length && steps >= (part == SCHEDULE_ACTIVE) && steps <= (int64_t)MOST_STEPS;
    }
    return false;
}

static bool set_schedule(struct settings *settings, const json_t *value, struct failure *failure)
{
    const char *list = json_string_value(value);
    const char *item = NULL;
    size_t length = 0;
    bool valid = list && *list;
    while (valid && list_next(&list, ',', &item, &length))
        valid = set_schedule_part(settings, item, length);
    settings->has_schedule = true;
    return valid || FAIL(failure, "expected wait=N,warmup=N,active=N,repeat=N,skip_first=N, with active at least 1");
}

static bool set_worker_name(struct settings *settings, const json_t *value, struct failure *failure)
{
    return value_text(value, settings->worker_name, sizeof(settings->worker_name), failure) &&
           ((!strchr(settings->worker_name, '/') && settings->worker_name[0] != '.') ||
            FAIL(failure, "expected a name that has no '/' and does not start with '.'"));
}

/* As in msServiceProfiler, a rate outside 1 to 50 Hz is off. */
static bool set_rate(const json_t *value, double *hz, struct failure *failure)
{
    if (!value_number(value, -MOST_STEPS, MOST_STEPS, hz, failure))
        return FAIL(failure, "expected 1 to 50 samples a second, or -1 for none");
    if (*hz < 1 || *hz > 50)
        *hz = 0;
    return true;
}

enum key_type { KEY_SWITCH, KEY_TEXT, KEY_NUMBER, KEY_INTEGER, KEY_RATE, KEY_SIZE, KEY_CHOICE, KEY_SPECIAL };

struct key {
    const char *name;
    enum key_type type;
    size_t offset;
    size_t size;
    double least, most;
    const struct choice *choices;
    bool (*set)(struct settings *, const json_t *, struct failure *);
};

#define FIELD(kind, member) \
    .type = (kind), .offset = offsetof(struct settings, member), .size = sizeof(((struct settings *)0)->member)
#define SPECIAL(function) .type = KEY_SPECIAL, .set = (function)

static const struct key keys[] = {
    {"enable", FIELD(KEY_SWITCH, enable)},
    {"metric_enable", FIELD(KEY_SWITCH, metric_enable)},
    {"prof_dir", FIELD(KEY_TEXT, directory)},
    {"profiler_level", FIELD(KEY_INTEGER, span_level), .set = set_span_level},
    {"domain", FIELD(KEY_TEXT, domains)},
    {"timelimit", FIELD(KEY_NUMBER, time_limit), .set = set_time_limit},
    {"profiler_step_num", FIELD(KEY_INTEGER, step_limit), .least = SETTINGS_UNSET, .most = MOST_STEPS},
    {"acl_task_time", SPECIAL(set_task_time)},
    {"acl_prof_task_time_level", SPECIAL(set_task_time_level)},
    {"aclDataTypeConfig", SPECIAL(set_acl_flags)},
    {"aclprofAicoreMetrics", FIELD(KEY_CHOICE, aic_metrics), .choices = aic_metrics},
    {"api_filter", FIELD(KEY_TEXT, api_filter)},
    {"kernel_filter", FIELD(KEY_TEXT, kernel_filter)},
    {"host_system_usage_freq", FIELD(KEY_RATE, host_usage_hz)},
    {"npu_memory_usage_freq", FIELD(KEY_RATE, npu_memory_hz)},
    {"torch_prof_stack", FIELD(KEY_SWITCH, with_stack)},
    {"torch_prof_modules", FIELD(KEY_SWITCH, with_modules)},
    {"torch_prof_step_num", FIELD(KEY_INTEGER, torch_steps), .most = MOST_STEPS},

    {"worker_name", FIELD(KEY_TEXT, worker_name), .set = set_worker_name},
    {"delay", FIELD(KEY_NUMBER, delay), .most = MOST_SECONDS},
    {"duration", FIELD(KEY_NUMBER, duration), .most = MOST_SECONDS},
    {"max_size", FIELD(KEY_SIZE, max_size)},
    {"device", FIELD(KEY_CHOICE, device), .choices = device_modes},
    {"level", FIELD(KEY_INTEGER, level), .most = 2},
    {"l2_cache", FIELD(KEY_SWITCH, l2_cache)},
    {"mstx", FIELD(KEY_SWITCH, mstx)},
    {"torch", FIELD(KEY_CHOICE, torch), .choices = torch_modes},
    {"schedule", SPECIAL(set_schedule)},
    {"activities", SPECIAL(set_activities)},
    {"record_shapes", FIELD(KEY_SWITCH, record_shapes)},
    {"profile_memory", FIELD(KEY_SWITCH, profile_memory)},
    {"child_threads", FIELD(KEY_SWITCH, child_threads)},
    {"hccn_interval", FIELD(KEY_NUMBER, hccn_interval), .least = 0.01, .most = 86400},
    {"imc_interval", FIELD(KEY_NUMBER, imc_interval), .least = 0.001, .most = 86400},
    {"perf_frequency", FIELD(KEY_INTEGER, perf_hz), .least = 1, .most = 100000},
};

bool settings_set(struct settings *settings, const char *name, const json_t *value, struct failure *failure)
{
    const struct key *key = keys;
    while (key < keys + COUNT_OF(keys) && strcmp(key->name, name) != 0)
        key++;
    if (key == keys + COUNT_OF(keys) || json_is_null(value))
        return true;
    if (key->set)
        return key->set(settings, value, failure);
    void *field = (char *)settings + key->offset;
    switch (key->type) {
    case KEY_SWITCH:
        return value_switch(value, field, failure);
    case KEY_TEXT:
        return value_text(value, field, key->size, failure);
    case KEY_NUMBER:
        return value_number(value, key->least, key->most, field, failure);
    case KEY_INTEGER:
        return value_integer(value, key->least, key->most, field, failure);
    case KEY_RATE:
        return set_rate(value, field, failure);
    case KEY_SIZE:
        return value_size(value, field, failure);
    default:
        return value_choice(value, key->choices, field, failure);
    }
}

bool settings_apply(struct settings *settings, json_t *object, struct failure *failure)
{
    /* In the table's order, so that the result does not depend on the file's. */
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const json_t *value = json_object_get(object, key->name);
        if (value && !settings_set(settings, key->name, value, failure))
            return FAIL(failure, "\"%s\": %s", key->name, failure->text);
    }
    return true;
}

static json_t *describe_key(const struct settings *settings, const struct key *key)
{
    const void *field = (const char *)settings + key->offset;
    switch (key->type) {
    case KEY_SWITCH:
        return json_boolean(*(const bool *)field);
    case KEY_TEXT:
        return json_string(field);
    case KEY_NUMBER:
    case KEY_RATE:
        return json_real(*(const double *)field);
    case KEY_CHOICE: {
        const char *name = choice_name(key->choices, *(const int64_t *)field);
        return name ? json_string(name) : json_null();
    }
    default:
        return json_integer(*(const int64_t *)field);
    }
}

json_t *settings_describe(const struct settings *settings)
{
    json_t *object = json_pack("{s:b, s:b, s:b, s:I}", "activity_cpu", (int)(settings->activities & ACTIVITY_CPU),
                               "activity_npu", (int)(settings->activities & ACTIVITY_NPU), "has_schedule",
                               settings->has_schedule, "acl_flags", (json_int_t)settings->acl_flags);
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (key->type != KEY_SPECIAL)
            json_object_set_new(object, key->name, describe_key(settings, key));
    json_t *schedule = json_object();
    for (size_t part = 0; part < SCHEDULE_PARTS; part++)
        json_object_set_new(schedule, schedule_parts[part], json_integer(settings->schedule[part]));
    json_object_set_new(object, "schedule", schedule);
    return object;
}
