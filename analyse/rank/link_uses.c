/*
 * Counts the sums that an input states for its links towards an account's steps.
 *
 * A sum is of a batch of collectives. If only some of them lie in counted steps, it counts by their share of the bytes.
 * Nothing tells when within a collective its data moved, so all of the collective's time that no compute hides may be
 * the link's: of a link's 3 ms in collectives of 10 ms, of which compute hides 8, at most 2 are exposed.
 */
#include "analyse/rank/link_uses.h"

#include "analyse/base/byte_map.h"
#include "analyse/model/group_hash.h"
#include "analyse/model/steps.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/stated_accounts.h"

/* The stated starts are µs in a double, so that one may seem to lie this many ns before its step. */
#define START_ROUNDING 250

/* Of the collectives in counted steps. */
struct batch {
    double share, exposed_ns;
};

/* The steps of a stated account have no true times, so there the labels go first. */
static bool is_counted(const struct profile *view, const struct key_map *numbers, struct stated_traffic_row traffic)
{
    if (!is_accounted_device(view, traffic.device) || !view->step_account->count)
        return false;
    if (is_stated_account(view) && !view->account->has_marks[0])
        return true;
    if (traffic.step != NO_STRING && (is_stated_account(view) || traffic.start == NO_INTEGER))
        return key_map_get(numbers, (uint64_t)number_of_label(view, traffic.step)) != KEY_ABSENT;
    return traffic.start != NO_INTEGER && accounted_step_at(view, traffic.start + START_ROUNDING) != NO_ROW;
}

/* The caller frees them. */
static struct batch *count_batches(const struct profile *view, struct coverage *computing)
{
    const struct stated_traffic_table *rows = view->stated_traffic;
    struct batch *batches = ALLOCATE(view->memory, struct batch, rows->count);
    struct key_map numbers = {.memory = view->memory};
    for (row_id step = 0; step < view->step_account->count; step++)
        *key_map_at(&numbers, (uint64_t)view->step_account->number[step]) = step;
    for (row_id row = 0; row < rows->count; row++) {
        struct stated_traffic_row traffic = {rows->batch[row], rows->device[row],   rows->step[row],
                                             rows->start[row], rows->duration[row], rows->share[row]};
        if (!is_counted(view, &numbers, traffic))
            continue;
        int64_t hidden =
            traffic.start == NO_INTEGER ? 0 : covered(computing, traffic.start, traffic.start + traffic.duration);
        batches[traffic.batch].share += traffic.share;
        batches[traffic.batch].exposed_ns += (double)(traffic.duration - hidden);
    }
    key_map_free(&numbers);
    return batches;
}

/* Such an input knows its groups only by their hashes. */
static void list_global_ranks(struct profile *view)
{
    struct link_use_table *uses = view->link_use;
    struct key_map ids = {.memory = view->memory};
    const char *id;
    json_t *group, *groups = json_object_get(view->facts->metadata, "parallel_group_info");
    json_object_foreach(groups, id, group)
    {
        *key_map_at(&ids, hash_of_group(view, id)) = intern(view, id);
    }
    for (row_id row = 0; row < uses->count; row++) {
        string_id known = key_map_get(&ids, uses->group_hash[row]);
        if (known != KEY_ABSENT)
            uses->rank[row] = global_rank_in(json_object_get(groups, text_of(view, known)), uses->member[row]);
    }
    key_map_free(&ids);
}

void add_stated_links(struct profile *view, struct coverage *computing)
{
    const struct stated_link_table *links = view->stated_link;
    struct link_use_table *uses = view->link_use;
    if (!links->count)
        return;
    struct batch *batches = count_batches(view, computing);
    struct byte_map rows = byte_map_empty(view->memory);
    for (row_id link = 0; link < links->count; link++) {
        struct batch batch = batches[links->batch[link]];
        if (batch.share <= 0)
            continue;
        uint32_t size_class = size_class_of(links->bytes[link] / links->transfers[link]);
        const uint32_t key[] = {links->group_hash[link], links->peer[link], links->link[link], size_class};
        struct byte_entry *entry = byte_map_at(&rows, key, sizeof key);
        if (entry->value == KEY_ABSENT)
            entry->value =
                link_use_add(uses, (struct link_use_row){links->group_hash[link], links->peer[link], NO_INTEGER,
                                                         links->link[link], .size_class = size_class});
        uses->transfers[entry->value] += MAX(llround(batch.share * links->transfers[link]), 1);
        uses->mb[entry->value] += batch.share * links->bytes[link];
        uses->ms[entry->value] += batch.share * links->ns[link];
        uses->exposed_ms[entry->value] += MIN(batch.share * links->ns[link], batch.exposed_ns);
    }
    list_global_ranks(view);
    byte_map_free(&rows);
    memory_free(view->memory, batches);
}
