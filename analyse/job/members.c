/*
 * Decides which captures ran together. Captures of one folder are gathered first, and then those sets across folders,
 * for jobs that write a folder for each host or rank. Clocks are compared only within a host: others may be far off.
 *
 * A set is a party. A capture cannot join one that has its rank already, another number of ranks, or, with steps and
 * times that do not overlap, another cycle. Among the rest it prefers shared steps, then shared groups, then a similar
 * name. If rank 0 has captures of steps 2-3 and 12-13, those found two parties, and rank 1's only capture, of steps
 * 12-13, joins the second.
 */
#include "analyse/base/files.h"
#include "analyse/job/jobs.h"
#include "analyse/model/sort.h"
#include "analyse/model/steps.h"

#include <stdlib.h>

/* Ranks of one cycle on one host start and stop within this time of each other. */
#define SLACK_NS 30000000000

struct member {
    const struct job_rank *capture;
    const char *folder;
    int64_t start, end; /* 0 if unknown */
    int64_t first_step, last_step;
    bool has_steps;
    size_t repeats; /* how many captures of its folder have its rank */
};

/* Captures that ran together. The first member speaks for them all. */
struct party {
    const struct member **members;
    size_t count, capacity;
    struct key_map ranks, hosts, groups; /* the first two give a member */
    int64_t world;
    const char *label; /* what its folder or, within one, its capture is called */
};

struct parties {
    struct party *items;
    size_t count, capacity;
};

static const struct profile *profile_of(const struct member *member)
{
    return &member->capture->profile;
}

static uint64_t host_of(const struct member *member)
{
    return member->capture->host;
}

static char *folder_of(struct memory *memory, const char *path)
{
    return memory_printf(memory, "%.*s", (int)MAX(path_name(path) - path - 1, 0), path);
}

static struct member describe(struct memory *memory, const struct job_rank *capture)
{
    const struct profile *profile = &capture->profile;
    struct member member = {capture, folder_of(memory, capture->relative), .first_step = INT64_MAX};
    member.start = profile->facts->start;
    member.end = MAX(profile->facts->end, member.start);
    for (row_id step = 0; step < profile->step->count; step++) {
        int64_t number = step_number(profile, step);
        member.start = member.start ? member.start : profile->step->host_start[step];
        member.end = MAX(member.end, profile->step->host_end[step]);
        if (number == NO_INTEGER || has_found_steps(profile))
            continue;
        member.has_steps = true;
        member.first_step = MIN(member.first_step, number);
        member.last_step = MAX(member.last_step, number);
    }
    return member;
}

static void admit(struct memory *memory, struct party *party, const struct member *member)
{
    const struct profile *profile = profile_of(member);
    party->ranks.memory = party->hosts.memory = party->groups.memory = memory;
    party->members = memory_grow(memory, party->members, &party->capacity, party->count + 1, sizeof(struct member *));
    *key_map_at(&party->ranks, (uint64_t)member->capture->rank) = (uint32_t)party->count;
    *key_map_at(&party->hosts, host_of(member)) = (uint32_t)party->count;
    for (row_id run = 0; run < profile->group_run->count; run++)
        *key_map_at(&party->groups, profile->group_run->hash[run]) = 0;
    party->world = MAX(party->world, *profile->identity->world);
    party->members[party->count++] = member;
}

static void disband(struct memory *memory, struct party *party)
{
    memory_free(memory, party->members);
    key_map_free(&party->ranks);
    key_map_free(&party->hosts);
    key_map_free(&party->groups);
}

static bool overlap_in_time(const struct member *a, const struct member *b, int64_t slack)
{
    return a->start - b->end <= slack && b->start - a->end <= slack;
}

static bool share_steps(const struct member *a, const struct member *b)
{
    return a->has_steps && b->has_steps && a->first_step <= b->last_step && b->first_step <= a->last_step;
}

static bool shares_group(const struct party *party, const struct member *member)
{
    const struct group_run_table *runs = profile_of(member)->group_run;
    for (row_id run = 0; run < runs->count; run++)
        if (key_map_get(&party->groups, runs->hash[run]) != KEY_ABSENT)
            return true;
    return false;
}

/* Whether it names as its peer a rank of the party that knows none of its groups. */
static bool has_other_groups(const struct party *party, const struct member *member)
{
    const struct group_run_table *runs = profile_of(member)->group_run;
    if (shares_group(party, member))
        return false;
    for (row_id run = 0; run < runs->count; run++)
        for (uint32_t i = 0; i < runs->length[run]; i++) {
            uint32_t peer = key_map_get(&party->ranks, (uint64_t)(runs->first[run] + i * runs->stride[run]));
            if (peer != KEY_ABSENT && profile_of(party->members[peer])->group_run->count)
                return true;
        }
    return false;
}

static bool excludes(const struct party *party, const struct member *member)
{
    const struct member *first = party->members[0];
    int64_t world = *profile_of(member)->identity->world;
    if (member->capture->rank == NO_RANK || first->capture->rank == NO_RANK ||
        key_map_get(&party->ranks, (uint64_t)member->capture->rank) != KEY_ABSENT ||
        (world && party->world && world != party->world))
        return true;
    if (first->has_steps && member->has_steps && !share_steps(first, member) && !overlap_in_time(first, member, 0))
        return true;
    uint32_t index = *profile_of(member)->facts->host_name ? key_map_get(&party->hosts, host_of(member)) : KEY_ABSENT;
    const struct member *neighbour = index == KEY_ABSENT ? NULL : party->members[index];
    return (neighbour && neighbour->start && member->start && !overlap_in_time(neighbour, member, SLACK_NS)) ||
           has_other_groups(party, member);
}

/* Skips what differs between the folders of one job: numbers and the host's name. */
static const char *skip_variable(const char *text, const char *host)
{
    while (*text) {
        size_t length = *host && starts_with(text, host) ? strlen(host) : strspn(text, "0123456789");
        if (!length)
            break;
        text += length;
    }
    return text;
}

static bool are_alike(const char *a, const char *a_host, const char *b, const char *b_host)
{
    for (;; a++, b++) {
        a = skip_variable(a, a_host);
        b = skip_variable(b, b_host);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static const char *host_name_of(const struct party *party)
{
    return profile_of(party->members[0])->facts->host_name;
}

/* The whole parts that two paths share at their beginning and at their end. */
static unsigned shared_parts(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    unsigned parts = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        parts += a[i] == '/';
    for (size_t i = 1; i <= MIN(a_length, b_length) && a[a_length - i] == b[b_length - i]; i++)
        parts += a[a_length - i] == '/';
    return parts;
}

/* How much speaks for the two being one; 0 if they cannot be. */
static unsigned affinity(const struct party *party, const struct party *guest, bool across_folders)
{
    bool has_common_group = false;
    for (size_t i = 0; i < guest->count; i++) {
        if (excludes(party, guest->members[i]))
            return 0;
        has_common_group = has_common_group || shares_group(party, guest->members[i]);
    }
    bool is_alike = are_alike(party->label, host_name_of(party), guest->label, host_name_of(guest));
    if (across_folders && !has_common_group && !is_alike)
        return 0;
    return 1 + ((unsigned)share_steps(party->members[0], guest->members[0]) << 18 | (unsigned)has_common_group << 17 |
                (unsigned)is_alike << 16 | shared_parts(party->label, guest->label));
}

/* Among equals: the earliest if there are as many as guests to come, which needs no common clock; else the nearest. */
static struct party *choose_party(const struct parties *parties, size_t open, const struct party *guest, size_t to_come,
                                  bool across_folders)
{
    struct party *earliest = NULL, *nearest = NULL;
    unsigned best = 1;
    size_t equals = 0;
    int64_t start = guest->members[0]->start;
    for (size_t i = 0; i < open; i++) {
        struct party *party = &parties->items[i];
        unsigned score = affinity(party, guest, across_folders);
        if (score < best)
            continue;
        equals = score > best ? 1 : equals + 1;
        best = score;
        int64_t its_start = party->members[0]->start;
        if (equals == 1 || its_start < earliest->members[0]->start)
            earliest = party;
        if (equals == 1 || llabs(its_start - start) < llabs(nearest->members[0]->start - start))
            nearest = party;
    }
    return equals == to_come ? earliest : nearest;
}

/* Takes over guests that are distinct from each other, in order of time. */
static void merge_parties(struct memory *memory, struct parties *parties, struct party *guests, size_t count,
                          bool across_folders)
{
    size_t open = parties->count;
    for (size_t i = 0; i < count; i++) {
        struct party *party = choose_party(parties, open, &guests[i], count - i, across_folders);
        if (!party) {
            parties->items = memory_grow(memory, parties->items, &parties->capacity, parties->count + 1, sizeof *party);
            parties->items[parties->count++] = guests[i];
            continue;
        }
        for (size_t member = 0; member < guests[i].count; member++)
            admit(memory, party, guests[i].members[member]);
        disband(memory, &guests[i]);
    }
}

static int compare_integers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_starts(const struct member *a, const struct member *b)
{
    int order = compare_integers(a->start, b->start);
    return order ? order : compare_integers((int64_t)a->capture->capture, (int64_t)b->capture->capture);
}

/* By folder; within one, the ranks with the most captures first, because they show which cycles there were. */
static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = strcmp(a->folder, b->folder);
    order = order ? order : compare_integers((int64_t)b->repeats, (int64_t)a->repeats);
    order = order ? order : compare_integers(a->capture->rank, b->capture->rank);
    return order ? order : compare_starts(a, b);
}

static int compare_parties(const void *left, const void *right)
{
    const struct party *a = left, *b = right;
    int order = strcmp(a->members[0]->folder, b->members[0]->folder);
    return order ? order : compare_starts(a->members[0], b->members[0]);
}

static size_t end_of_rank(const struct member *members, size_t count, size_t first)
{
    size_t end = first + 1;
    while (end < count && members[end].capture->rank == members[first].capture->rank &&
           text_equal(members[end].folder, members[first].folder))
        end++;
    return end;
}

static void order_members(struct member *members, size_t count)
{
    qsort(members, count, sizeof *members, compare_members);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_rank(members, count, first);
        for (size_t i = first; i < end; i++)
            members[i].repeats = end - first;
    }
    qsort(members, count, sizeof *members, compare_members);
}

static struct parties gather_parties(struct memory *memory, const struct member *members, size_t count)
{
    struct parties all = {0}, here = {0};
    struct party *guests = ALLOCATE(memory, struct party, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_rank(members, count, first);
        for (size_t i = first; i < end; i++) {
            guests[i].label = path_name(members[i].capture->relative);
            admit(memory, &guests[i], &members[i]);
        }
        merge_parties(memory, &here, guests + first, end - first, false);
        if (end < count && text_equal(members[end].folder, members[first].folder))
            continue;
        qsort(here.items, here.count, sizeof *here.items, compare_parties);
        for (size_t i = 0; i < here.count; i++)
            here.items[i].label = members[first].folder;
        merge_parties(memory, &all, here.items, here.count, true);
        here.count = 0;
    }
    memory_free(memory, guests);
    memory_free(memory, here.items);
    return all;
}

static bool lies_within(const char *path, const char *folder)
{
    return !*folder || (starts_with(path, folder) && (!path[strlen(folder)] || path[strlen(folder)] == '/'));
}

static struct job job_of(struct memory *memory, const struct party *party)
{
    struct job job = {memory, profile_of(party->members[0])->strings, party->members[0]->folder,
                      .ranks = ALLOCATE(memory, struct job_rank, party->count), .rank_count = party->count};
    struct sort_item *order = ALLOCATE(memory, struct sort_item, party->count);
    for (size_t i = 0; i < party->count; i++) {
        order[i] = (struct sort_item){signed_key(party->members[i]->capture->rank), (row_id)i};
        while (!lies_within(party->members[i]->folder, job.folder))
            job.folder = folder_of(memory, job.folder);
    }
    sort_items(memory, order, party->count);
    for (size_t i = 0; i < party->count; i++)
        job.ranks[i] = *party->members[order[i].row]->capture;
    memory_free(memory, order);
    return job;
}

/* Only its rank and its index are known, so it goes to the nearest job that lacks the rank. */
static void add_absence(struct memory *memory, struct parties *parties, struct jobs *jobs,
                        const struct job_rank *capture)
{
    char *folder = folder_of(memory, capture->relative);
    size_t chosen = jobs->count;
    unsigned best = 0;
    for (size_t i = 0; capture->rank != NO_RANK && i < jobs->count; i++) {
        const struct party *party = &parties->items[i];
        unsigned score = 4 * text_equal(folder, party->label) + 2 * lies_within(folder, jobs->items[i].folder) +
                         are_alike(folder, "", party->label, "");
        if (score > best && party->members[0]->capture->rank != NO_RANK &&
            key_map_get(&party->ranks, (uint64_t)capture->rank) == KEY_ABSENT) {
            best = score;
            chosen = i;
        }
    }
    memory_free(memory, folder);
    if (!best)
        return;
    struct job *job = &jobs->items[chosen];
    *key_map_at(&parties->items[chosen].ranks, (uint64_t)capture->rank) = 0;
    job->absent = memory_resize(memory, job->absent, job->absent_count + 1, sizeof *job->absent);
    job->absent[job->absent_count++] = (struct job_absence){capture->rank, capture->capture, NULL};
}

static void name_jobs(struct memory *memory, struct jobs *jobs)
{
    struct byte_map counts = byte_map_empty(memory);
    uint32_t *numbers = ALLOCATE(memory, uint32_t, jobs->count);
    for (size_t i = 0; i < jobs->count; i++)
        numbers[i] = ++byte_map_at(&counts, jobs->items[i].folder, strlen(jobs->items[i].folder))->value + 1;
    for (size_t i = 0; i < jobs->count; i++) {
        struct job *job = &jobs->items[i];
        const char *name = *job->folder ? job->folder : ".";
        bool is_alone = !byte_map_at(&counts, job->folder, strlen(job->folder))->value;
        job->name = is_alone ? name : memory_printf(memory, "%s #%u", name, numbers[i]);
        /* People name the exports that they put side by side. */
        if (job->rank_count == 1 && *job->ranks->relative && *job->ranks->profile.identity->traits & TRAIT_VENDOR_TEXT)
            job->name = job->ranks->relative;
    }
    memory_free(memory, numbers);
    byte_map_free(&counts);
}

struct jobs sort_into_jobs(struct memory *memory, const struct job_rank *captures, size_t count)
{
    struct member *members = ALLOCATE(memory, struct member, count);
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        if (captures[i].profile.facts)
            members[present++] = describe(memory, &captures[i]);
    order_members(members, present);
    struct parties parties = gather_parties(memory, members, present);
    if (parties.count)
        qsort(parties.items, parties.count, sizeof *parties.items, compare_parties);
    struct jobs jobs = {ALLOCATE(memory, struct job, parties.count), parties.count};
    for (size_t i = 0; i < jobs.count; i++)
        jobs.items[i] = job_of(memory, &parties.items[i]);
    for (size_t i = 0; i < count; i++)
        if (!captures[i].profile.facts)
            add_absence(memory, &parties, &jobs, &captures[i]);
    name_jobs(memory, &jobs);
    for (size_t i = 0; i < parties.count; i++)
        disband(memory, &parties.items[i]);
    memory_free(memory, parties.items);
    memory_free(memory, members);
    return jobs;
}
