#include "collect/supervisor/ranks.h"

#include "collect/common/folder.h"

static bool agree_on(const json_t *one, const json_t *other, const char *key)
{
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

/* One that has no end was killed, or is running still. */
static bool began_before_end_of(const json_t *one, const json_t *other)
{
    const json_t *end = json_object_get(other, "end_ns");
    return !end || json_integer_value(json_object_get(one, "start_ns")) <= json_integer_value(end);
}

/* Such as a data loader. */
static bool is_helper_of(const json_t *helper, const json_t *worker)
{
    return json_equal(json_object_get(helper, "parent_pid"), json_object_get(worker, "pid")) &&
           !json_object_get(helper, "devices");
}

static bool shares_rank(const struct census *census, const json_t *own)
{
    for (size_t i = 0; i < census->count; i++) {
        const json_t *other = census->captures[i].manifest;
        if (agree_on(own, other, "task_rank") && agree_on(own, other, "host") && !agree_on(own, other, "pid") &&
            (agree_on(own, other, "session") || agree_on(own, other, "slurm_job")) && began_before_end_of(own, other) &&
            began_before_end_of(other, own) && !is_helper_of(other, own))
            return true;
    }
    return false;
}

void ranks_drop_shared(const struct census *census)
{
    size_t dropped = 0;
    for (const struct counted_capture *capture = census->captures; capture < census->captures + census->count;
         capture++) {
        if (!capture->of_session || !json_object_get(capture->manifest, "task_rank") ||
            !shares_rank(census, capture->manifest))
            continue;
        json_object_del(capture->manifest, "rank");
        json_object_del(capture->manifest, "world_size");
        json_object_del(capture->manifest, "local_rank");
        folder_replace_manifest(capture->folder, capture->manifest);
        dropped++;
    }
    if (dropped)
        say("warning: %zu capture%s no rank, since several processes inherited the same one from Slurm or MPI. Set "
            "RANK in each worker, or call npucollect_set_rank()",
            dropped, dropped == 1 ? " has" : "s have");
}
