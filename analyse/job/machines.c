/* Tells machines apart. Containers often share a name, and older releases of CANN record no id, or no address either.
 */
#include "analyse/base/byte_map.h"
#include "analyse/job/jobs.h"
#include "analyse/model/sort.h"

/* Within one machine, the time of its boot moves by less than this from one capture to the next. */
#define BOOT_SLACK_NS 2000000000

void number_machines(struct memory *memory, struct job_rank *captures, size_t count)
{
    struct sort_item *order = ALLOCATE(memory, struct sort_item, count);
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        if (captures[i].profile.facts)
            order[present++] = (struct sort_item){signed_key(*captures[i].profile.identity->host_boot), (row_id)i};
    sort_items(memory, order, present);
    struct byte_map latest = byte_map_empty(memory); /* the last capture of each description */
    for (size_t i = 0; i < present; i++) {
        struct job_rank *capture = &captures[order[i].row];
        const struct identity_table *who = capture->profile.identity;
        bool has_uid = !text_equal(capture->profile.facts->host_uid, "0");
        bool has_mac = *text_of(&capture->profile, *who->host_mac);
        string_id key[] = {*who->host_name, *who->host_uid, has_uid ? NO_STRING : *who->host_mac};
        struct byte_entry *entry = byte_map_at(&latest, key, sizeof key);
        const struct job_rank *before = entry->value == KEY_ABSENT ? NULL : &captures[entry->value];
        uint64_t boot_before = before ? (uint64_t)*before->profile.identity->host_boot : 0;
        bool is_same =
            before && (has_uid || has_mac || !boot_before || (uint64_t)*who->host_boot - boot_before < BOOT_SLACK_NS);
        capture->host = is_same ? before->host : (uint32_t)i;
        entry->value = order[i].row;
    }
    byte_map_free(&latest);
    memory_free(memory, order);
}
