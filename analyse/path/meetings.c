/* Says of each collective which peers its tasks name, how long data moved between them, and when each peer came. */
#include "analyse/path/builder.h"
#include "analyse/rank/peer_tasks.h"

/* In ns. A shorter wait may just be the next task behind a long one, and says nothing of when its peer came. */
#define NOTABLE_WAIT 100000
/* Collectives on the host are told apart by their place among this many of a step. */
#define PLACES_IN_A_STEP 4096

struct leg {
    uint32_t member;
    int64_t payload, longest_wait, met;
    int64_t payload_on_plane; /* planes run side by side, so the busiest counts */
    uint32_t plane;
};

/* The label of a wait always follows that of the work which it belongs to. */
static row_id label_with_wait(struct builder *builder, struct work_label_row label, enum work_kind wait)
{
    row_id row = label_of(builder, label);
    label.kind = (uint8_t)wait;
    label_of(builder, label);
    return row;
}

static size_t survey_legs(const struct profile *profile, row_id collective, struct leg *legs)
{
    const struct collective_task_table *parts = profile->collective_task;
    const struct task_table *tasks = profile->task;
    size_t count = 0;
    for (row_id part = first_part_of(profile, collective);
         profile->task_role->count && part < parts->count && parts->collective[part] == collective; part++) {
        struct leg *leg = legs;
        if (!has_peer(parts, part))
            continue;
        while (leg < legs + count && leg->member != parts->remote_rank[part])
            leg++;
        if (leg == legs + MOST_LEGS)
            continue;
        if (leg == legs + count)
            legs[count++] = (struct leg){.member = parts->remote_rank[part]};
        row_id task = parts->task[part];
        int64_t duration = tasks->end[task] - tasks->start[task];
        if (profile->task_role->is_peer_wait[task] && duration > leg->longest_wait) {
            leg->longest_wait = duration;
            leg->met = duration < NOTABLE_WAIT ? duration : tasks->end[task] - profile->collective->start[collective];
        } else if (profile->task_role->moves_payload[task] && parts->link[part] != LINK_ON_CHIP) {
            leg->payload_on_plane = (leg->plane == parts->plane[part] ? leg->payload_on_plane : 0) + duration;
            leg->plane = parts->plane[part];
            leg->payload = MAX(leg->payload, leg->payload_on_plane);
        }
    }
    return count;
}

static void describe_collective(struct builder *builder, const struct item *item, struct graph_meeting_row *meeting)
{
    struct profile *profile = builder->profile;
    const struct collective_table *collectives = profile->collective;
    row_id collective = meeting->collective = item->source;
    struct work_label_row label = {WORK_COLLECTIVE, .name = collectives->type[collective]};
    if (!*text_of(profile, label.name) || text_equal(text_of(profile, label.name), "N/A"))
        label.name = intern(profile, "collective");
    meeting->is_pairwise = exchange_of(profile, collective) != EXCHANGE_COLLECTIVE;
    meeting->members = meeting->is_pairwise                               ? 2
                       : collectives->rank_count[collective] <= INT32_MAX ? collectives->rank_count[collective]
                                                                          : 0;
    meeting->label = label_with_wait(builder, label, WORK_BUBBLE);
    struct leg legs[MOST_LEGS];
    int64_t longest = 0;
    for (size_t i = 0, count = survey_legs(profile, collective, legs); i < count; i++) {
        struct work_label_row link = {WORK_LINK, label.name, .group_hash = collectives->group_hash[collective],
                                      .member = legs[i].member};
        row_id row = label_with_wait(builder, link, WORK_ABSENT_PEER);
        graph_leg_add(profile->graph_leg, (struct graph_leg_row){row, legs[i].payload, legs[i].met});
        count_work(builder, row, item->start, legs[i].payload);
        count_work(builder, row + 1, item->start, legs[i].longest_wait);
        longest = MAX(longest, legs[i].payload + legs[i].longest_wait);
    }
    count_work(builder, meeting->label, item->start, MAX(item->end - item->start - longest, 0));
    if (meeting->is_pairwise)
        count_work(builder, meeting->label + 1, item->start, item->end - item->start);
}

static void describe_host_collective(struct builder *builder, const struct item *item,
                                     struct graph_meeting_row *meeting)
{
    const struct profile *profile = builder->profile;
    const struct graph_meeting_table *meetings = profile->graph_meeting;
    row_id bound = builder->first_bound;
    while (bound + 1 < builder->end_bound && host_span_of(profile, bound + 1).start <= item->start)
        bound++;
    uint32_t first = (uint32_t)profile->step_bound->number[bound] * PLACES_IN_A_STEP;
    row_id earlier = meetings->count;
    while (earlier && !meetings->is_on_host[earlier - 1])
        earlier--;
    bool is_first = !earlier || meetings->collective[earlier - 1] - first >= PLACES_IN_A_STEP;
    meeting->collective = is_first ? first : meetings->collective[earlier - 1] + 1;
    meeting->members = (uint32_t)profile->account->world[0];
    meeting->label = label_with_wait(
        builder, (struct work_label_row){WORK_COLLECTIVE, .name = profile->op->name[item->source]}, WORK_BUBBLE);
    count_work(builder, meeting->label, item->start, item->end - item->start);
}

void add_meeting(struct builder *builder, const struct item *item)
{
    struct graph_meeting_row meeting = {item->first, item->last, .is_on_host = item->is_on_host};
    (item->is_on_host ? describe_host_collective : describe_collective)(builder, item, &meeting);
    meeting.legs_end = builder->profile->graph_leg->count;
    graph_meeting_add(builder->profile->graph_meeting, meeting);
}
