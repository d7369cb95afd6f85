/* The checks on collectives. They need the tasks of level 1, without which a wait cannot be told from a transfer. */
#include "analyse/advice/advisor.h"
#include "analyse/model/sort.h"
#include "analyse/rank/peer_tasks.h"

/* A collective that moves less than this in all is small. */
#define SMALL_OVER_SDMA 16e6
#define SMALL_OVER_RDMA 1e6
#define ALIGNMENT 512
/* HCCL sends again after 4.096 µs times 2 to the power of HCCL_RDMA_TIMEOUT, which is 20 by default. */
#define RDMA_TIMEOUT 4000000000
/* No port is so slow that a transfer of this many bytes for each ns is merely large. */
#define SLOWEST_RATE 1.0

void list_payloads(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct collective_task_table *parts = profile->collective_task;
    size_t capacity = 0;
    for (row_id part = 0, end = 0; profile->task_role->count && part < parts->count; part++) {
        bool is_rdma = parts->rdma[part] == RDMA_SEND_PAYLOAD;
        if (parts->bytes[part] <= 0 || !has_peer(parts, part) ||
            !(is_rdma || (profile->task_role->moves_payload[parts->task[part]] && parts->link[part] != LINK_ON_CHIP)))
            continue;
        row_id task = parts->task[part], collective = parts->collective[part];
        struct payload payload = {
            part, {profile->task->start[task], profile->task->end[task]}, (double)parts->bytes[part], is_rdma};
        if (is_rdma) {
            end = part < end ? end : plane_end(profile, part);
            struct transfer transfer = whole_transfer(profile, part, end);
            payload.time.end = payload.time.start + transfer.duration;
            payload.bytes = transfer.bytes;
            part = transfer.end - 1;
        }
        if (!is_accounted_device(profile, profile->collective->device[collective]) ||
            accounted_step_at(profile, profile->collective->start[collective]) == NO_ROW)
            continue;
        if (advisor->payload_count == capacity)
            advisor->payloads =
                memory_grow(profile->memory, advisor->payloads, &capacity, capacity + 1, sizeof *advisor->payloads);
        advisor->payloads[advisor->payload_count++] = payload;
    }
}

static bool has_payloads(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (!advisor->payload_count && (profile->collective->count || profile->account->gaps[0] & GAP_TIMELINE))
        give_up(advisor, OUTCOME_UNCHECKED, "This input does not show the transfers of collectives.");
    return advisor->payload_count;
}

static row_id collective_of(const struct advisor *advisor, size_t payload)
{
    return advisor->profile->collective_task->collective[advisor->payloads[payload].part];
}

void check_small_transfers(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    const struct collective_table *collectives = profile->collective;
    for (size_t next = 0; has_payloads(advisor) && next < advisor->payload_count;) {
        row_id row = collective_of(advisor, next);
        double sdma = 0, rdma = 0;
        for (; next < advisor->payload_count && collective_of(advisor, next) == row; next++)
            *(advisor->payloads[next].is_rdma ? &rdma : &sdma) += advisor->payloads[next].bytes;
        if (sdma >= SMALL_OVER_SDMA || rdma >= SMALL_OVER_RDMA || exchange_of(profile, row) != EXCHANGE_COLLECTIVE)
            continue;
        count_occurrence(advisor, collectives->end[row] - collectives->start[row]);
        put_at_stake(advisor, EXPOSURE_OVERHEAD, (struct interval){collectives->start[row], collectives->end[row]},
                     (struct origin){ORIGIN_COLLECTIVE, row});
    }
}

/* Transfers to one peer that differ in size by less than a factor of two. Index 1 is for the suspects. */
struct class
{
    double bytes[2], time[2];
};

static uint64_t class_key(const struct advisor *advisor, const struct payload *payload)
{
    const struct profile *profile = advisor->profile;
    const struct collective_task_table *parts = profile->collective_task;
    return key_of_pair(profile->collective->group_hash[parts->collective[payload->part]],
                       parts->remote_rank[payload->part] << 6 | ((uint32_t)ilogb(payload->bytes) & 63));
}

/*
 * Holds the suspects of each class against its other transfers. If those move 20 bytes in a ns and the suspects 16, a
 * fifth of the suspects' time is excess. The excess of a plane adds up and delays the collective's end, so that is
 * what is at stake.
 */
static void stake_excess(struct advisor *advisor, const bool *is_suspect)
{
    const struct profile *profile = advisor->profile;
    const uint32_t *planes = profile->collective_task->plane;
    struct key_map numbers = {.memory = profile->memory};
    struct class *classes = ALLOCATE(profile->memory, struct class, advisor->payload_count);
    for (size_t i = 0; i < advisor->payload_count; i++) {
        const struct payload *payload = &advisor->payloads[i];
        struct class *class = &classes[key_map_number(&numbers, class_key(advisor, payload))];
        class->bytes[is_suspect[i]] += payload->is_rdma ? 0 : payload->bytes;
        class->time[is_suspect[i]] += payload->is_rdma ? 0 : (double)(payload->time.end - payload->time.start);
    }
    double excess = 0;
    int64_t compared = 0, estimated = 0;
    for (size_t i = 0; i < advisor->payload_count; i++) {
        const struct payload *payload = &advisor->payloads[i];
        row_id collective = collective_of(advisor, i);
        if (i && (collective_of(advisor, i - 1) != collective || planes[payload[-1].part] != planes[payload->part]))
            excess = 0;
        if (!is_suspect[i])
            continue;
        const struct class *class = &classes[key_map_get(&numbers, class_key(advisor, payload))];
        int64_t duration = payload->time.end - payload->time.start, end = profile->collective->end[collective];
        double estimate = profile->collective_task->estimated_us[payload->part] * 1e3;
        count_occurrence(advisor, duration);
        if (class->time[0] > 0 && class->time[1] > 0)
            excess +=
                (double)duration * MAX(1 - class->time[0] / class->bytes[0] * class->bytes[1] / class->time[1], 0);
        else if (estimate > 0 && advisor->rule->check == CHECK_ALIGNMENT)
            excess += MAX((double)duration - estimate, 0);
        else
            continue;
        estimated += !(class->time[0] > 0 && class->time[1] > 0);
        compared++;
        excess = MIN(excess, (double)(end - profile->collective->start[collective]));
        put_at_stake(advisor, EXPOSURE_COMMUNICATION, (struct interval){end - llround(excess), end},
                     (struct origin){ORIGIN_COLLECTIVE, collective});
    }
    if (2 * estimated > compared)
        advisor->found.note =
            intern(profile, "For want of aligned ones of their size, they are held against HCCL's estimate.");
    if (!compared)
        give_up(advisor, OUTCOME_UNMEASURED, "There are no other transfers of their size to compare them with.");
    key_map_free(&numbers);
    memory_free(profile->memory, classes);
}

static void judge_payloads(struct advisor *advisor, bool (*suspects)(const struct payload *, const struct intervals *),
                           const struct intervals *context)
{
    bool *is_suspect = ALLOCATE(advisor->profile->memory, bool, advisor->payload_count), has_any = false;
    for (size_t i = 0; i < advisor->payload_count; i++)
        has_any |= is_suspect[i] = !advisor->payloads[i].is_rdma && suspects(&advisor->payloads[i], context);
    if (has_any)
        stake_excess(advisor, is_suspect);
    memory_free(advisor->profile->memory, is_suspect);
}

static bool is_unaligned(const struct payload *payload, const struct intervals *unused)
{
    (void)unused;
    return payload->bytes > ALIGNMENT && fmod(payload->bytes, ALIGNMENT) > 0;
}

void check_alignment(struct advisor *advisor)
{
    if (has_payloads(advisor))
        judge_payloads(advisor, is_unaligned, NULL);
}

struct moment {
    const struct intervals *set;
    int64_t time;
};

static bool has_begun(const void *context, size_t index)
{
    const struct moment *moment = context;
    return moment->set->items[index].start <= moment->time;
}

static bool runs_beside(const struct payload *payload, const struct intervals *products)
{
    struct moment middle = {products, payload->time.start + (payload->time.end - payload->time.start) / 2};
    size_t begun = count_passing(products->count, has_begun, &middle);
    return begun && products->items[begun - 1].end > middle.time;
}

void check_contention(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (!has_payloads(advisor))
        return;
    bool *multiplies = types_matching(advisor, advisor->rule->pattern);
    struct intervals products = {.memory = profile->memory};
    for (size_t type = 0; type < advisor->type_count; type++)
        multiplies[type] &= !is_fused_with_collective(text_of(profile, advisor->types[type]));
    for (size_t i = 0; i < advisor->run_count; i++)
        if (multiplies[advisor->runs[i].type])
            intervals_add(&products, profile->task->start[advisor->runs[i].task],
                          profile->task->end[advisor->runs[i].task]);
    judge_payloads(advisor, runs_beside, &products);
    intervals_free(&products);
    memory_free(profile->memory, multiplies);
}

void check_retransmissions(struct advisor *advisor)
{
    for (size_t i = 0; has_payloads(advisor) && i < advisor->payload_count; i++) {
        const struct payload *payload = &advisor->payloads[i];
        int64_t duration = payload->time.end - payload->time.start;
        if (!payload->is_rdma || (double)duration < RDMA_TIMEOUT + payload->bytes / SLOWEST_RATE)
            continue;
        count_occurrence(advisor, duration);
        put_at_stake(advisor, EXPOSURE_COMMUNICATION, payload->time,
                     (struct origin){ORIGIN_COLLECTIVE, collective_of(advisor, i)});
    }
}
