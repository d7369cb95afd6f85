/*
 * Jobs are first sorted by role, which is their folder without numbers and host names. Where a role has one job in
 * each run, those are a pair. Otherwise its jobs are sorted further by each mark in turn: the exact folder, the
 * captures' names, and so on. A mark that no two jobs of different runs share, such as a folder named after the date,
 * says nothing, and is passed over.
 */
#include "analyse/diff/pairing.h"

#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/model/sort.h"

#include <inttypes.h>

#define MOST_NAMED 4

enum mark {
    MARK_ROLE,
    MARK_ROLE_BELOW_ROOT, /* for runs that lie in folders of different names */
    MARK_FOLDER,
    MARK_FOLDER_BELOW_ROOT,
    MARK_WORKER,
    MARK_RANKS,
    MARK_STEP,
    MARK_CYCLE,
    MARK_DEVICE,
    MARK_HOST,
    MARK_COUNT
};

struct entrant {
    const struct job *job;
    enum run_side side;
    uint32_t marks[MARK_COUNT]; /* equal texts have equal numbers */
};

struct pairer {
    struct memory *memory;
    struct entrant *entrants;
    struct byte_map texts;
    struct job_pairs *pairs;
    struct error *error;
};

static const char *without_variables(struct memory *memory, const char *text, const char *host)
{
    struct buffer kept = {.memory = memory};
    while (*text) {
        size_t skipped = *host && starts_with(text, host) ? strlen(host) : strspn(text, "0123456789");
        if (!skipped)
            buffer_add(&kept, text, 1);
        text += MAX(skipped, 1);
    }
    return buffer_text(&kept);
}

/* How many of the run's jobs the same process had finished before this one. */
static size_t cycle_of(const struct run_jobs *run, const struct job *job)
{
    const struct facts *own = job->ranks->profile.facts;
    size_t earlier = 0;
    for (size_t i = 0; i < run->count; i++) {
        const struct facts *other = run->items[i]->ranks->profile.facts;
        earlier += other->pid == own->pid && other->start < own->start && other->end <= own->start &&
                   text_equal(other->host_name, own->host_name) && text_equal(run->items[i]->folder, job->folder);
    }
    return earlier;
}

static struct entrant describe(struct pairer *pairer, const struct run_jobs *run, enum run_side side,
                               const struct job *job)
{
    struct memory *memory = pairer->memory;
    const struct profile *first = &job->ranks->profile;
    const char *host = first->facts->host_name;
    const char *below_root = job->folder + (starts_with(job->folder, run->root) ? strlen(run->root) : 0);
    below_root += *below_root == '/';
    /* The letters at the end of a bare folder's name are random. */
    const char *worker = has_trait(first, TRAIT_MSPROF_LAYOUT) ? "" : path_name(job->ranks->relative);
    const char *texts[MARK_COUNT] = {
        [MARK_ROLE] = without_variables(memory, job->folder, host),
        [MARK_ROLE_BELOW_ROOT] = without_variables(memory, below_root, host),
        [MARK_FOLDER] = job->folder,
        [MARK_FOLDER_BELOW_ROOT] = below_root,
        [MARK_WORKER] = without_variables(memory, worker, host),
        [MARK_RANKS] = memory_printf(memory, "%" PRId64 " of %" PRId64, job->ranks->rank, *first->identity->world),
        [MARK_STEP] = first->step->count ? text_of(first, first->step->label[0]) : "",
        [MARK_CYCLE] = memory_printf(memory, "%zu", cycle_of(run, job)),
        [MARK_DEVICE] = first->device->count ? memory_printf(memory, "%" PRId64, first->device->id[0]) : "",
        [MARK_HOST] = host};
    struct entrant entrant = {job, side, {0}};
    for (size_t mark = 0; mark < MARK_COUNT; mark++) {
        struct byte_entry *entry = byte_map_at(&pairer->texts, texts[mark], strlen(texts[mark]));
        if (entry->value == KEY_ABSENT)
            entry->value = (uint32_t)pairer->texts.count;
        entrant.marks[mark] = entry->value;
    }
    return entrant;
}

static bool has_both_runs(const struct pairer *pairer, const struct sort_item *items, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (pairer->entrants[items[i].row].side != pairer->entrants[items->row].side)
            return true;
    return false;
}

/* Returns whether jobs of different runs share a value. */
static bool sort_by_mark(const struct pairer *pairer, struct sort_item *items, size_t count, enum mark mark)
{
    for (size_t i = 0; i < count; i++)
        items[i].key = pairer->entrants[items[i].row].marks[mark];
    sort_items(pairer->memory, items, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        if (has_both_runs(pairer, items + first, end - first))
            return true;
    }
    return false;
}

static const char *names_of(const struct pairer *pairer, const struct sort_item *items, size_t count,
                            enum run_side side)
{
    struct buffer names = {.memory = pairer->memory};
    size_t named = 0;
    for (size_t i = 0; i < count; i++) {
        const struct entrant *entrant = &pairer->entrants[items[i].row];
        if (entrant->side != side || named++ > MOST_NAMED)
            continue;
        const char *capture = entrant->job->ranks->relative;
        buffer_add_text(&names, named > 1 ? ", " : "");
        buffer_add_text(&names, named > MOST_NAMED ? "..." : *capture ? capture : ".");
    }
    return buffer_text(&names);
}

static bool refuse(const struct pairer *pairer, const struct sort_item *items, size_t count, const char *cause)
{
    return error_set(pairer->error,
                     "%s; name one job's folder for each run, or give partners folders of the same name. "
                     "The base run has the jobs of %s; the new one those of %s",
                     cause, names_of(pairer, items, count, RUN_BASE), names_of(pairer, items, count, RUN_NEW));
}

static bool pair_groups(struct pairer *pairer, struct sort_item *items, size_t count, enum mark next);

static bool pair_group(struct pairer *pairer, struct sort_item *items, size_t count, enum mark mark)
{
    bool has_both = has_both_runs(pairer, items, count);
    if (!has_both || count == RUN_SIDES) {
        for (size_t i = 0; i < count; i++) {
            const struct entrant *entrant = &pairer->entrants[items[i].row];
            pairer->pairs->count += !has_both || !i;
            pairer->pairs->items[pairer->pairs->count - 1].of[entrant->side] = entrant->job;
        }
        return true;
    }
    for (; mark < MARK_COUNT; mark++)
        if (sort_by_mark(pairer, items, count, mark))
            return pair_groups(pairer, items, count, mark + 1);
    return refuse(pairer, items, count, "cannot tell which job to compare with which");
}

/* `items` are sorted by the mark before `next`. */
static bool pair_groups(struct pairer *pairer, struct sort_item *items, size_t count, enum mark next)
{
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(items, count, first);
        if (!pair_group(pairer, items + first, end - first, next))
            return false;
    }
    return true;
}

bool pair_jobs(struct memory *memory, const struct run_jobs runs[RUN_SIDES], struct job_pairs *pairs,
               struct error *error)
{
    size_t count = runs[RUN_BASE].count + runs[RUN_NEW].count;
    *pairs = (struct job_pairs){ALLOCATE(memory, struct job_pair, count), 0};
    struct pairer pairer = {memory, ALLOCATE(memory, struct entrant, count), byte_map_empty(memory), pairs, error};
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    row_id row = 0;
    for (enum run_side side = RUN_BASE; side < RUN_SIDES; side++)
        for (size_t i = 0; i < runs[side].count; i++, row++) {
            pairer.entrants[row] = describe(&pairer, &runs[side], side, runs[side].items[i]);
            items[row].row = row;
        }
    byte_map_free(&pairer.texts);
    if (sort_by_mark(&pairer, items, count, MARK_ROLE) || sort_by_mark(&pairer, items, count, MARK_ROLE_BELOW_ROOT))
        return pair_groups(&pairer, items, count, MARK_FOLDER);
    return refuse(&pairer, items, count, "no job has a partner in the other run");
}
