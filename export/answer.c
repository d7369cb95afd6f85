#include "export/answer.h"

#include "analyse/base/json.h"
#include "analyse/base/number.h"
#include "analyse/model/sort.h"

#define MOST_PLACES 8
#define MOST_KERNELS 5

/* Ranks and steps are never negative. */
static json_t *number_or_null(int64_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

static json_t *ms_of(double ms)
{
    return json_real(isfinite(ms) ? round_to(ms, 6) : 0);
}

/* One of several jobs is named in each of its entries. */
static void append(json_t *list, json_t *entry, json_t *job_name)
{
    if (job_name)
        json_object_set(entry, "job", job_name);
    json_array_append_new(list, entry);
}

static void add_steps(json_t *list, const struct rank_means *rank, json_t *job_name)
{
    const struct step_account_table *steps = rank->profile->step_account;
    for (row_id step = 0; step < steps->count; step++) {
        json_t *entry = json_pack("{so so so}", "rank", number_or_null(rank->rank), "step",
                                  number_or_null(steps->number[step]), "total_ms", ms_of(steps->total_ms[step]));
        for (unsigned part = 0; part < PART_COUNT; part++)
            json_object_set_new(entry, PART_KEYS[part], ms_of(step_part_ms(steps, step, part)));
        append(list, entry, job_name);
    }
}

static json_t *describe_finding(const struct diagnosis *diagnosis, row_id row)
{
    const struct finding_table *findings = diagnosis->findings;
    json_t *entry = json_pack("{ss}", "kind", finding_text(diagnosis, findings->kind[row]));
    if (findings->source[row] == NO_INTEGER) {
        json_object_set_new(entry, "rank", number_or_null(findings->rank[row]));
    } else {
        json_object_set_new(entry, "from", number_or_null(findings->source[row]));
        json_object_set_new(entry, "to", number_or_null(findings->destination[row]));
    }
    if (findings->kernel[row] != NO_STRING)
        json_object_set_new(entry, "kernel", json_string(finding_text(diagnosis, findings->kernel[row])));
    json_object_set_new(entry, "ms", ms_of(findings->ms[row]));
    json_object_set_new(entry, "gain_ms", ms_of(findings->gain_ms[row]));
    json_object_set_new(entry, "text", json_string(finding_text(diagnosis, findings->text[row])));
    json_object_set_new(entry, "next", json_string(finding_text(diagnosis, findings->next[row])));
    return entry;
}

static json_t *describe_rank(const struct diagnosis *diagnosis, const struct rank_means *rank)
{
    const struct idle_place_table *places = rank->profile->idle_place;
    const struct kernel_group_table *groups = rank->profile->kernel_group;
    json_t *entry = json_pack("{so so}", "rank", number_or_null(rank->rank), "total_ms", ms_of(rank->total));
    json_t *stages = json_object(), *idle = json_array(), *kernels = json_array();
    for (unsigned part = 0; part < PART_COUNT; part++)
        json_object_set_new(entry, PART_KEYS[part], ms_of(rank->parts[part]));
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        json_object_set_new(stages, IDLE_STAGES[stage].name, ms_of(rank->stages[stage]));
    for (row_id row = 0; row < MIN(places->count, MOST_PLACES); row++)
        json_array_append_new(idle,
                              json_pack("{ss ss ss so}", "place", finding_text(diagnosis, places->place[row]),
                                        "operator", finding_text(diagnosis, places->op[row]), "function",
                                        finding_text(diagnosis, places->function[row]), "ms", ms_of(places->ms[row])));
    for (row_id row = 0; row < MIN(groups->count, MOST_KERNELS); row++)
        json_array_append_new(kernels, json_pack("{ss ss sI so}", "type", finding_text(diagnosis, groups->type[row]),
                                                 "shapes", finding_text(diagnosis, groups->shapes[row]), "calls",
                                                 (json_int_t)groups->calls[row], "ms", ms_of(groups->ms[row])));
    json_object_set_new(entry, "idle_stages", stages);
    json_object_set_new(entry, "idle_places", idle);
    json_object_set_new(entry, "kernels", kernels);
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
    for (size_t i = 0; i < diagnosis->featured_count; i++)
        json_array_append_new(ranks, describe_rank(diagnosis, &diagnosis->ranks[diagnosis->featured[i]]));
    return json_pack("{ss ss so so so}", "verdict", diagnosis->verdict, "data", diagnosis->data, "limits",
                     list_remarks(&diagnosis->limits), "fine", list_remarks(&diagnosis->fine), "ranks", ranks);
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
        append(answers, describe_job(diagnosis), name);
        json_decref(name);
    }
    json_object_set_new(summary, "steps", steps);
    json_object_set_new(summary, "findings", costliest_first(memory, findings));
    json_object_set_new(summary, "answers", answers);
}
