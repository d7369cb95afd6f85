#include "export/json/findings_json.h"

#include "analyse/base/json.h"
#include "analyse/base/number.h"
#include "analyse/model/sort.h"
#include "export/json/kernels_json.h"
#include "export/json/memory_json.h"
#include "export/json/requests_json.h"

#define MOST_PLACES 8
#define MOST_KERNELS 8

/* Ranks and steps are never negative. */
static json_t *number_or_null(int64_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

static json_t *ms_of(double ms)
{
    return isfinite(ms) ? json_real(round_to(ms, 6)) : json_null();
}

/* One of several jobs is named in each of its entries. */
static void append(json_t *list, json_t *entry, json_t *job_name)
{
    if (job_name)
        json_object_set(entry, "job", job_name);
    json_array_append_new(list, entry);
}

static json_t *identify(const struct rank_means *rank)
{
    return json_pack("{so so}", "rank", number_or_null(rank->rank), "device",
                     rank->has_device ? json_integer(rank->profile->account->device[0]) : json_null());
}

static json_t *describe_step(const struct rank_means *rank, int64_t number, double total, const double *parts)
{
    json_t *entry = identify(rank);
    json_object_set_new(entry, "step", number_or_null(number));
    json_object_set_new(entry, "total_ms", ms_of(total));
    for (unsigned part = 0; part < PART_COUNT; part++)
        json_object_set_new(entry, PART_KEYS[part], ms_of(parts[part]));
    return entry;
}

/* Slow starts and steps of other classes are whole, so they are listed although no mean includes them. */
static void add_left_out_steps(json_t *list, const struct rank_means *rank, json_t *job_name, row_id *row,
                               int64_t until)
{
    const struct left_out_step_table *steps = rank->profile->left_out_step;
    for (; *row < steps->count && steps->start[*row] <= until; ++*row) {
        row_id at = *row;
        if (steps->fate[at] != STEP_SLOW_START && steps->fate[at] != STEP_OTHER_CLASS)
            continue;
        json_t *entry = describe_step(rank, steps->number[at], steps->total_ms[at],
                                      (double[]){steps->compute_ms[at], steps->peer_wait_ms[at],
                                                 steps->communication_ms[at], steps->copy_ms[at], steps->idle_ms[at]});
        json_object_set_new(entry, "class", json_string(enumerator_name(STEP_CLASSES, steps->class[at])));
        json_object_set_new(entry, "left_out", json_string(STEP_FATES[steps->fate[at]].name));
        append(list, entry, job_name);
    }
}

static void add_steps(json_t *list, const struct rank_means *rank, json_t *job_name)
{
    const struct step_account_table *steps = rank->profile->step_account;
    row_id left_out = 0;
    for (row_id step = 0; step < steps->count && !(rank->gaps & GAP_LENGTH); step++) {
        add_left_out_steps(list, rank, job_name, &left_out, steps->start[step]);
        double parts[PART_COUNT];
        for (unsigned part = 0; part < PART_COUNT; part++)
            parts[part] = step_part_ms(steps, step, part);
        json_t *entry = describe_step(rank, steps->number[step], steps->total_ms[step], parts);
        json_object_set_new(entry, "class", json_string(enumerator_name(STEP_CLASSES, steps->class[step])));
        append(list, entry, job_name);
    }
    add_left_out_steps(list, rank, job_name, &left_out, INT64_MAX);
}

static json_t *list_left_out_steps(const struct job *job)
{
    json_t *list = json_array();
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->rank_count; rank++) {
        const struct left_out_step_table *steps = rank->profile.left_out_step;
        for (row_id row = 0; row < steps->count && steps->npu[row] == steps->npu[0]; row++)
            json_array_append_new(list, json_pack("{so so ss?}", "rank", number_or_null(rank->rank), "step",
                                                  number_or_null(steps->number[row]), "reason",
                                                  enumerator_name(STEP_FATES, steps->fate[row])));
    }
    return list;
}

static json_t *describe_finding(const struct diagnosis *diagnosis, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    json_t *entry = json_pack("{ss}", "kind", FINDING_KINDS[findings->kind[row]].name);
    if (findings->source[row] == NO_INTEGER) {
        json_object_set_new(entry, "rank", number_or_null(findings->rank[row]));
    } else {
        json_object_set_new(entry, "from", number_or_null(findings->source[row]));
        json_object_set_new(entry, "to", number_or_null(findings->destination[row]));
    }
    if (findings->kernel[row] != NO_STRING)
        json_object_set_new(entry, "kernel", json_string(finding_text(diagnosis, findings->kernel[row])));
    if (findings->kind[row] == FINDING_MEMORY_LEAK)
        json_absorb(entry, describe_leak(&diagnosis->job->ranks[findings->detail[row]].profile, 0));
    if (findings->place[row] != NO_STRING)
        json_object_set_new(entry, "place", json_string(finding_text(diagnosis, findings->place[row])));
    json_object_set_new(entry, "ms", ms_of(findings->ms[row]));
    if (findings->shared_ms[row] > 0)
        json_object_set_new(entry, "shared_ms", ms_of(findings->shared_ms[row]));
    json_object_set_new(entry, "gain_ms", ms_of(findings->gain_ms[row]));
    json_object_set_new(entry, "gain_basis", json_string(GAIN_BASES[findings->gain_basis[row]].name));
    json_object_set_new(entry, "gain_text", json_string(word_gain(diagnosis, row)));
    json_object_set_new(entry, "text", json_string(finding_text(diagnosis, findings->text[row])));
    json_object_set_new(entry, "next", json_string(finding_text(diagnosis, findings->next[row])));
    return entry;
}

static json_t *describe_kernels(const struct rank_means *rank, int64_t calls, double ms)
{
    return json_pack("{sI so so}", "calls", (json_int_t)calls, "ms", ms_of(ms), "percent",
                     ms_of(100 * ms / rank->total));
}

static void add_kernels(json_t *entry, const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct kernel_type_table *types = rank->profile->kernel_type;
    json_t *kernels = json_array();
    for (row_id row = 0; row < MIN(types->count, MOST_KERNELS); row++) {
        json_t *kernel = json_pack("{ss ss}", "type", finding_text(diagnosis, types->type[row]), "shapes",
                                   finding_text(diagnosis, costliest_shapes(rank, types->type[row])));
        json_absorb(kernel, describe_kernels(rank, types->calls[row], types->ms[row]));
        json_array_append_new(kernels, kernel);
    }
    struct kernel_type_row rest = kernel_types_from(rank, MOST_KERNELS);
    struct kernel_type_row all = kernel_types_from(rank, 0);
    json_object_set_new(entry, "all_kernels", describe_kernels(rank, all.calls, all.ms));
    json_object_set_new(entry, "kernels", kernels);
    json_object_set_new(entry, "other_kernels", describe_kernels(rank, rest.calls, rest.ms));
}

static json_t *describe_rank(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct idle_location_table *places = rank->profile->idle_location;
    json_t *entry = identify(rank), *stages = json_object(), *list = json_array();
    json_object_set_new(entry, "name", json_string(name_account(diagnosis, rank)));
    json_object_set_new(entry, "steps", json_integer(rank->profile->step_account->count));
    json_object_set_new(entry, "total_ms", ms_of(rank->gaps & GAP_LENGTH ? NO_REAL : rank->total));
    for (unsigned part = 0; part < PART_COUNT; part++)
        json_object_set_new(entry, PART_KEYS[part], ms_of(has_parts(rank) ? rank->parts[part] : NO_REAL));
    for (unsigned stage = 0; has_parts(rank) && stage < STAGE_COUNT; stage++)
        json_object_set_new(stages, IDLE_STAGES[stage].name, ms_of(rank->stages[stage]));
    for (row_id row = 0; row < MIN(places->count, MOST_PLACES); row++)
        json_array_append_new(list,
                              json_pack("{ss ss ss so}", "place", finding_text(diagnosis, places->place[row]),
                                        "operator", finding_text(diagnosis, places->op[row]), "function",
                                        finding_text(diagnosis, places->function[row]), "ms", ms_of(places->ms[row])));
    json_object_set_new(entry, "idle_stages", stages);
    json_object_set_new(entry, "idle_places", json_array());
    json_object_set_new(entry, rank->has_device ? "idle_places" : "host_places", list);
    add_kernels(entry, diagnosis, rank);
    add_chip_use(entry, rank->profile);
    return entry;
}

static json_t *list_remarks(const struct remarks *remarks)
{
    json_t *list = json_array();
    for (size_t i = 0; i < remarks->count; i++)
        json_array_append_new(list, json_string(remarks->items[i]));
    return list;
}

static json_t *describe_job(const struct diagnosis *diagnosis)
{
    json_t *ranks = json_array();
    size_t focus = 0;
    for (size_t i = 0; i < diagnosis->featured_count; i++) {
        json_array_append_new(ranks, describe_rank(diagnosis, &diagnosis->ranks[diagnosis->featured[i]]));
        focus = diagnosis->featured[i] == diagnosis->focus ? i : focus;
    }
    bool has_marks = diagnosis->rank_count && diagnosis->ranks[diagnosis->focus].profile->account->has_marks[0];
    return json_pack("{ss ss so so so so sb sI so so}", "verdict", diagnosis->verdict, "data", diagnosis->data,
                     "cautions", list_remarks(&diagnosis->cautions), "limits", list_remarks(&diagnosis->limits), "fine",
                     list_remarks(&diagnosis->ruled_out), "left_out_steps", list_left_out_steps(diagnosis->job),
                     "step_marks", has_marks, "focus", (json_int_t)focus, "ranks", ranks, "remaining_ms",
                     ms_of(diagnosis->remaining_ms));
}

static json_t *costliest_first(struct memory *memory, json_t *findings)
{
    size_t count = json_array_size(findings);
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    for (row_id i = 0; i < count; i++)
        items[i] = (struct sort_item){~real_key(json_real_at(json_array_get(findings, i), "ms", 0)), i};
    sort_items(memory, items, count);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, json_array_get(findings, items[i].row));
    memory_free(memory, items);
    json_decref(findings);
    return sorted;
}

void add_answers(struct memory *memory, json_t *summary, const struct diagnosis *diagnoses, size_t count)
{
    json_t *steps = json_array(), *findings = json_array(), *answers = json_array();
    for (const struct diagnosis *diagnosis = diagnoses; diagnosis < diagnoses + count; diagnosis++) {
        json_t *name = count > 1 ? json_of_bytes(memory, diagnosis->job->name) : NULL;
        for (size_t i = 0; i < diagnosis->rank_count; i++)
            add_steps(steps, &diagnosis->ranks[i], name);
        for (row_id row = 0; row < diagnosis->findings->count; row++)
            append(findings, describe_finding(diagnosis, row), name);
        json_t *answer = describe_job(diagnosis);
        if (server_of(diagnosis->job))
            json_object_set_new(answer, "server", describe_server(server_of(diagnosis->job)));
        if (diagnosis->server)
            json_object_set_new(answer, "server_verdict", json_string(diagnosis->server));
        append(answers, answer, name);
        json_decref(name);
    }
    json_object_set_new(summary, "steps", steps);
    json_object_set_new(summary, "findings", costliest_first(memory, findings));
    json_object_set_new(summary, "answers", answers);
}
