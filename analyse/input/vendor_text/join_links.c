/*
 * Takes the links from communication_matrix.json, where no trace shows the transfers themselves.
 *
 * The matrix has the bytes and the time of each link, but small transfers are slow on any link, and it does not say in
 * what pieces the bytes moved. communication.json says that, for all links of a kind together. So the two are joined by
 * batch: the collectives of one entry of the matrix, which is one collective or a step's total for a family, on one
 * kind of link. If a batch has 12 transfers and 3 links, a link with 8 MB moved 4 of 2 MB, and is held against others
 * with transfers of that size. A batch on whose bytes the two files disagree is left out.
 */
#include "analyse/base/byte_map.h"
#include "analyse/input/vendor_text/join.h"
#include "analyse/model/collective_layout.h"
#include "analyse/model/transfers.h"
#include "schemas/accounting.h"
#include "schemas/codes.h"

/* The two files sum the same transfers, but may have been rounded. */
#define BYTES_TOLERANCE 0.01
/* The batch's small transfers may all be of one link, so they must take no more than this share of its time. */
#define SMALL_TRANSFERS_SHARE 0.1

struct batch {
    double matrix_bytes, links; /* of the matrix; the links are those with a payload */
    double bytes, small_ns, payloads;
    bool is_used;
    uint32_t number; /* among the used */
};

struct batches {
    struct profile *profile;
    struct string_cache strings;
    struct byte_map indexes;
    struct batch *items;
    uint32_t *of_link, *of_traffic; /* KEY_ABSENT for a row that is of none */
};

struct batch_key {
    uint32_t device, link;
    string_id step, hash, name;
};

static bool has_two_ends(const struct text_link_table *links, row_id row)
{
    return links->peer[row] != links->member[row] && links->link[row] != LINK_ON_CHIP;
}

/* A file that names two members as the source in one group is not of one rank, and tells nothing of that group. */
static struct key_map state_members(struct profile *profile)
{
    const struct text_link_table *links = profile->text_link;
    struct stated_member_table *members = profile->stated_member;
    struct key_map rows = {.memory = profile->memory};
    for (row_id link = 0; link < links->count; link++) {
        row_id row = key_map_number(&rows, key_of_pair(links->device[link], links->hash[link]));
        if (row == members->count)
            stated_member_add(members,
                              (struct stated_member_row){links->device[link], links->hash[link], links->member[link]});
        if (members->member[row] != links->member[link])
            members->member[row] = NO_ID;
    }
    return rows;
}

/*
 * A rank's only group with peers is the whole job, which is at least as large as the members that its links name. Of
 * several groups, none may pass for the job by its size, or the peers of a rank that came alone would be misnamed.
 */
static void infer_job_size(struct profile *profile)
{
    const struct text_link_table *links = profile->text_link;
    struct collective_table *collectives = profile->collective;
    string_id group = NO_STRING;
    uint32_t size = 0;
    for (row_id row = 0; row < links->count; row++) {
        if (!links->member[row] && !links->peer[row])
            continue;
        if (size && links->hash[row] != group)
            return;
        group = links->hash[row];
        size = MAX(size, MAX(links->member[row], links->peer[row]) + 1);
    }
    for (row_id row = 0; row < collectives->count; row++)
        if (collectives->group_hash[row] == group && !collectives->rank_count[row])
            collectives->rank_count[row] = size;
}

static uint32_t find_batch(const struct batches *batches, struct batch_key key)
{
    const struct byte_entry *entry = byte_map_find(&batches->indexes, &key, sizeof key);
    return entry ? entry->value : KEY_ABSENT;
}

static void gather_links(struct batches *batches, const struct key_map *groups)
{
    const struct profile *profile = batches->profile;
    const struct text_link_table *links = profile->text_link;
    for (row_id row = 0; row < links->count; row++) {
        row_id group = key_map_get(groups, key_of_pair(links->device[row], links->hash[row]));
        if (!has_two_ends(links, row) || profile->stated_member->member[group] == NO_ID)
            continue;
        struct batch_key key = {links->device[row], links->link[row], links->step[row], links->hash[row],
                                links->name[row]};
        struct byte_entry *entry = byte_map_at(&batches->indexes, &key, sizeof key);
        entry->value = MIN(entry->value, (uint32_t)batches->indexes.count - 1);
        batches->of_link[row] = entry->value;
        batches->items[entry->value].matrix_bytes += links->bytes[row];
        batches->items[entry->value].links += links->bytes[row] >= SMALLEST_PAYLOAD;
    }
}

static void gather_traffic(struct batches *batches)
{
    const struct text_communication_table *entries = batches->profile->text_communication;
    const struct text_traffic_table *traffic = batches->profile->text_traffic;
    for (row_id row = 0; row < traffic->count; row++) {
        row_id entry = traffic->entry[row];
        struct batch_key key = {entries->device[entry], traffic->link[row], entries->step[entry], entries->hash[entry],
                                entries->name[entry]};
        uint32_t index = find_batch(batches, key);
        if (index == KEY_ABSENT) {
            key.name = family_of_collective(&batches->strings, text_of(batches->profile, key.name));
            index = find_batch(batches, key);
        }
        batches->of_traffic[row] = index;
        if (index == KEY_ABSENT)
            continue;
        batches->items[index].bytes += traffic->bytes[row];
        batches->items[index].small_ns += traffic->small_ns[row];
        batches->items[index].payloads += traffic->payloads[row];
    }
}

/* Returns the gaps. */
static unsigned state_links(struct batches *batches)
{
    struct profile *profile = batches->profile;
    const struct text_link_table *links = profile->text_link;
    unsigned gaps = 0;
    uint32_t used = 0;
    for (row_id row = 0; row < links->count; row++) {
        if (!has_two_ends(links, row) || links->bytes[row] < SMALLEST_PAYLOAD || links->ns[row] <= 0)
            continue;
        struct batch *batch = batches->of_link[row] == KEY_ABSENT ? NULL : &batches->items[batches->of_link[row]];
        if (!batch || fabs(batch->bytes - batch->matrix_bytes) > BYTES_TOLERANCE * batch->matrix_bytes) {
            gaps |= GAP_TRANSFER_SIZES;
            continue;
        }
        double transfers = MAX(batch->payloads / batch->links, 1);
        if (!batch->payloads || links->bytes[row] / transfers < SMALLEST_PAYLOAD ||
            batch->small_ns > SMALL_TRANSFERS_SHARE * links->ns[row])
            continue;
        batch->number = batch->is_used ? batch->number : used++;
        batch->is_used = true;
        gaps |= GAP_TRANSFER_TIMES;
        stated_link_add(profile->stated_link,
                        (struct stated_link_row){batch->number, links->hash[row], links->peer[row], links->link[row],
                                                 transfers, links->bytes[row], links->ns[row]});
    }
    return gaps;
}

static void state_traffic(const struct batches *batches)
{
    const struct text_communication_table *entries = batches->profile->text_communication;
    const struct text_traffic_table *traffic = batches->profile->text_traffic;
    for (row_id row = 0; row < traffic->count; row++) {
        if (batches->of_traffic[row] == KEY_ABSENT)
            continue;
        const struct batch *batch = &batches->items[batches->of_traffic[row]];
        row_id entry = traffic->entry[row];
        if (batch->is_used)
            stated_traffic_add(batches->profile->stated_traffic,
                               (struct stated_traffic_row){batch->number, entries->device[entry], entries->step[entry],
                                                           entries->start[entry], entries->duration[entry],
                                                           traffic->bytes[row] / batch->bytes});
    }
}

void join_text_links(struct profile *profile)
{
    struct memory *memory = profile->memory;
    if (profile->collective_task->count || !profile->text_link->count)
        return;
    struct key_map groups = state_members(profile);
    struct batches batches = {profile,
                              string_cache_for(profile->strings),
                              byte_map_empty(memory),
                              ALLOCATE(memory, struct batch, profile->text_link->count),
                              no_rows(memory, profile->text_link->count),
                              no_rows(memory, profile->text_traffic->count)};
    infer_job_size(profile);
    gather_links(&batches, &groups);
    gather_traffic(&batches);
    profile->input_gap->gaps[0] |= state_links(&batches);
    state_traffic(&batches);
    key_map_free(&groups);
    string_cache_free(&batches.strings);
    byte_map_free(&batches.indexes);
    memory_free(memory, batches.items);
    memory_free(memory, batches.of_link);
    memory_free(memory, batches.of_traffic);
}
