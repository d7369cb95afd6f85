/*
 * Reads the tasks of collectives: which peer a rank waited for, and how fast each link moved its payload. It needs no
 * other rank's capture, because each wait names its peer.
 *
 * A collective waits for all peers at once, on a plane for each. Waits that overlap are therefore one, and the peer who
 * ends it is to blame. With waits for member 1 at 20-40 and for member 3 at 20-60, member 3 is charged 40, of which 20
 * alone. If a kernel computes at 10-30, that hides 10 of the 40.
 */
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/link_uses.h"
#include "analyse/rank/peer_tasks.h"

/* Ranks that arrive together still differ by this many ns. */
#define JITTER 250000
/* The estimate for an RDMA send may be for the doorbell alone. That shows in large ones: it beats 400 Gb/s. */
#define LARGE_RDMA_SEND (4.0 * MIB)
#define FASTEST_PORT_BYTES_PER_US 50000

/* Until the end, the columns of times hold totals of ns. */
struct surveyor {
    struct profile *profile;
    struct coverage waiting, computing;
    struct key_map memberships, waits, links, latest_steps;
    struct sort_item *long_waits; /* of the current collective */
    size_t wait_count, wait_capacity;
    row_id collective, membership, step;
    enum exchange exchange;
    row_id first_group; /* that the step used, until it uses another; then NO_ROW */
};

static int64_t listed_rank(const struct surveyor *surveyor, uint32_t member)
{
    const struct profile *profile = surveyor->profile;
    const json_t *group = json_object_get(json_object_get(profile->facts->metadata, "parallel_group_info"),
                                          text_of(profile, profile->collective->group[surveyor->collective]));
    return global_rank_in(group, member);
}

static void join_group(struct surveyor *surveyor)
{
    struct profile *profile = surveyor->profile;
    const struct collective_table *collectives = profile->collective;
    row_id collective = surveyor->collective;
    surveyor->membership = key_map_number(&surveyor->memberships, collectives->group_hash[collective]);
    if (surveyor->membership == profile->group_membership->count)
        group_membership_add(
            profile->group_membership,
            (struct group_membership_row){.group_hash = collectives->group_hash[collective], .member = NO_ID});
    if (collectives->rank_count[collective] <= INT32_MAX)
        profile->group_membership->size[surveyor->membership] =
            MAX(profile->group_membership->size[surveyor->membership], collectives->rank_count[collective]);
    surveyor->exchange = exchange_of(profile, collective);
}

static void add_payload(struct surveyor *surveyor, row_id part, double bytes, int64_t duration, double estimate)
{
    struct profile *profile = surveyor->profile;
    const struct collective_task_table *parts = profile->collective_task;
    struct link_use_table *links = profile->link_use;
    if (bytes < SMALLEST_PAYLOAD || duration <= 0)
        return;
    uint32_t size_class = size_class_of(bytes);
    uint32_t member = parts->remote_rank[part], kind = surveyor->membership << 10 | (parts->link[part] & 0xFF) << 2;
    row_id row = key_map_number(&surveyor->links, key_of_pair(member, kind | size_class));
    if (row == links->count)
        link_use_add(links,
                     (struct link_use_row){profile->group_membership->group_hash[surveyor->membership], member,
                                           listed_rank(surveyor, member), parts->link[part], .size_class = size_class});
    int64_t start = profile->task->start[parts->task[part]];
    links->transfers[row]++;
    links->mb[row] += bytes;
    links->ms[row] += (double)duration;
    links->exposed_ms[row] += (double)(duration - covered(&surveyor->computing, start, start + duration));
    links->estimated_ms[row] += estimate > 0 && estimate < 1e12 ? estimate * 1e3 : 0;
}

static void survey_plane(struct surveyor *surveyor, row_id first, row_id end)
{
    struct profile *profile = surveyor->profile;
    const struct collective_task_table *parts = profile->collective_task;
    struct group_membership_table *memberships = profile->group_membership;
    for (row_id part = first; part < end; part++) {
        if (!has_peer(parts, part))
            continue;
        row_id task = parts->task[part];
        int64_t start = profile->task->start[task], duration = profile->task->end[task] - start;
        memberships->member[surveyor->membership] = parts->local_rank[part];
        if (surveyor->exchange != EXCHANGE_COLLECTIVE)
            (parts->remote_rank[part] > parts->local_rank[part]
                 ? memberships->has_next_stage
                 : memberships->has_previous_stage)[surveyor->membership] = true;
        if (parts->rdma[part] == RDMA_SEND_PAYLOAD) {
            struct transfer transfer = whole_transfer(profile, part, end);
            double estimate = parts->estimated_us[part];
            bool covers_transfer =
                transfer.bytes >= LARGE_RDMA_SEND && estimate * FASTEST_PORT_BYTES_PER_US >= transfer.bytes;
            add_payload(surveyor, part, transfer.bytes, transfer.duration, covers_transfer ? estimate : 0);
            part = transfer.end - 1;
        } else if (profile->task_role->moves_payload[task] && parts->link[part] != LINK_ON_CHIP) {
            add_payload(surveyor, part, (double)parts->bytes[part], duration, parts->estimated_us[part]);
        } else if (profile->task_role->is_peer_wait[task] && duration >= JITTER) {
            surveyor->long_waits = memory_grow(profile->memory, surveyor->long_waits, &surveyor->wait_capacity,
                                               surveyor->wait_count + 1, sizeof *surveyor->long_waits);
            surveyor->long_waits[surveyor->wait_count++] = (struct sort_item){signed_key(start), part};
        }
    }
}

/* `others_until` is when the last but one arrived. */
static void blame(struct surveyor *surveyor, uint32_t member, struct interval wait, int64_t others_until)
{
    struct profile *profile = surveyor->profile;
    struct peer_wait_table *waits = profile->peer_wait;
    row_id row = key_map_number(&surveyor->waits, key_of_pair(member, surveyor->membership << 2 | surveyor->exchange));
    if (row == waits->count)
        peer_wait_add(waits, (struct peer_wait_row){profile->group_membership->group_hash[surveyor->membership], member,
                                                    listed_rank(surveyor, member), .exchange = surveyor->exchange});
    double exposed = (double)covered(&surveyor->waiting, wait.start, wait.end);
    waits->ms[row] += exposed;
    waits->first_group_ms[row] += surveyor->first_group == NO_ROW ? 0 : exposed;
    waits->alone_ms[row] += (double)covered(&surveyor->waiting, others_until, wait.end);
    uint32_t *latest_step = key_map_at(&surveyor->latest_steps, row);
    waits->steps[row] += *latest_step != surveyor->step;
    *latest_step = surveyor->step;
    if ((double)(wait.end - wait.start) / 1e6 > waits->longest_ms[row]) {
        waits->longest_ms[row] = (double)(wait.end - wait.start) / 1e6;
        waits->longest_in[row] = profile->collective->name[surveyor->collective];
    }
}

/* Waits that overlap are one wait, for the peer that ends it. */
static void blame_last_arrivals(struct surveyor *surveyor)
{
    const struct collective_task_table *parts = surveyor->profile->collective_task;
    const struct task_table *tasks = surveyor->profile->task;
    sort_items(surveyor->profile->memory, surveyor->long_waits, surveyor->wait_count);
    for (size_t i = 0; i < surveyor->wait_count;) {
        int64_t start = tasks->start[parts->task[surveyor->long_waits[i].row]], end = start, others_until = start;
        uint32_t last = NO_ID;
        for (; i < surveyor->wait_count && tasks->start[parts->task[surveyor->long_waits[i].row]] <= end; i++) {
            row_id part = surveyor->long_waits[i].row;
            int64_t arrival = tasks->end[parts->task[part]];
            if (parts->remote_rank[part] != last)
                others_until = MAX(others_until, MIN(arrival, end));
            last = arrival > end ? parts->remote_rank[part] : last;
            end = MAX(end, arrival);
        }
        blame(surveyor, last, (struct interval){start, end}, others_until);
    }
    surveyor->wait_count = 0;
}

static void turn_totals_into_means(struct profile *profile)
{
    struct peer_wait_table *waits = profile->peer_wait;
    struct link_use_table *links = profile->link_use;
    for (row_id row = 0; row < waits->count; row++) {
        waits->ms[row] = ms_per_step(profile, waits->ms[row]);
        waits->first_group_ms[row] = ms_per_step(profile, waits->first_group_ms[row]);
        waits->alone_ms[row] = ms_per_step(profile, waits->alone_ms[row]);
    }
    double *columns[] = {links->mb, links->ms, links->exposed_ms, links->estimated_ms};
    for (size_t column = 0; column < COUNT_OF(columns); column++)
        for (row_id row = 0; row < links->count; row++)
            columns[column][row] = ms_per_step(profile, columns[column][row]);
    sort_largest_first(&waits->any, waits->ms);
    sort_largest_first(&links->any, links->ms);
}

static void survey_peers(struct profile *profile)
{
    const struct collective_table *collectives = profile->collective;
    const struct collective_task_table *parts = profile->collective_task;
    const struct key_map empty = {.memory = profile->memory};
    if (!collectives->count)
        return;
    struct surveyor surveyor = {profile,
                                coverage_of(profile, 1 << PART_PEER_WAIT),
                                coverage_of(profile, 1 << PART_COMPUTE),
                                .memberships = empty,
                                .waits = empty,
                                .links = empty,
                                .latest_steps = empty,
                                .step = NO_ROW};
    for (row_id collective = 0, first = 0; collective < collectives->count; collective++) {
        surveyor.collective = collective;
        row_id step = accounted_step_at(profile, collectives->start[collective]);
        bool counts = step != NO_ROW && is_accounted_device(profile, collectives->device[collective]);
        if (counts) {
            join_group(&surveyor);
            surveyor.first_group =
                step != surveyor.step || surveyor.membership == surveyor.first_group ? surveyor.membership : NO_ROW;
            surveyor.step = step;
        }
        for (row_id end; first < parts->count && parts->collective[first] == collective; first = end) {
            end = plane_end(profile, first);
            if (counts && profile->task_role->count)
                survey_plane(&surveyor, first, end);
        }
        if (surveyor.wait_count)
            blame_last_arrivals(&surveyor);
    }
    add_stated_links(profile, &surveyor.computing);
    turn_totals_into_means(profile);
    struct key_map *maps[] = {&surveyor.memberships, &surveyor.waits, &surveyor.links, &surveyor.latest_steps};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        key_map_free(maps[i]);
    coverage_free(&surveyor.waiting);
    coverage_free(&surveyor.computing);
    memory_free(profile->memory, surveyor.long_waits);
}

void rank_peers(struct profile *profile)
{
    for_each_account(profile, survey_peers, "group_membership peer_wait link_use");
}
