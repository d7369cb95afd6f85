/*
 * What the script knows of every rank of a job, from the digests. Each table has a number of rows for the whole job,
 * which its ranks share; those that tell most always keep a fair part of theirs.
 */
#include "export/page/pack.h"
#include "export/page/parts.h"

enum { MOST_ACCOUNTS = 32768, MOST_LINKS = 20000, ROWS_OF_THE_FEATURED = 500, MOST_ROWS_OF_A_RANK = 10000 };
enum { MOST_PATH_ENTRIES = 10000, MOST_SEGMENTS = 40000 };

#define STEP_COLUMNS "+number total_ms compute_ms peer_wait_ms communication_ms copy_ms idle_ms class tokens"

static const struct {
    enum table_id table;
    const char *columns;
    size_t rows;
} SHARED_TABLES[] = {
    {TABLE_step_account, STEP_COLUMNS, 64000},
    {TABLE_left_out_step, STEP_COLUMNS " fate", 16000},
    {TABLE_kernel_type, "type calls ms", 40000},
    {TABLE_idle_location, "stage place op function ms", 24000},
    {TABLE_peer_wait, "group_hash member rank exchange ms steps longest_ms longest_in", 12000},
};

struct choices {
    const struct diagnosis *diagnosis;
    struct page_account_table *accounts;
    const struct profile **views; /* row for row; each shows one account */
    uint32_t focus;
};

static uint32_t place_in_capture(const struct rank_means *means)
{
    uint32_t place = 0;
    while (means->member->profile.account->device[place] != means->profile->account->device[0])
        place++;
    return place;
}

/* Of the job's clock. */
static int64_t origin_of(const struct diagnosis *diagnosis, const struct rank_means *means)
{
    return job_time(diagnosis->job, means->member, means->profile->step_account->host_start[0]);
}

static void add_means(struct page_account_row *row, const struct diagnosis *diagnosis, const struct rank_means *means)
{
    const struct account_table *account = means->profile->account;
    const struct step_account_table *steps = means->profile->step_account;
    row->name = strings_add_text(diagnosis->job->strings, name_account(diagnosis, means));
    row->device = means->has_device ? account->device[0] : NO_INTEGER;
    row->account = place_in_capture(means);
    row->steps = steps->count;
    row->has_marks = account->has_marks[0];
    row->has_peers = means->has_peers;
    row->origin = origin_of(diagnosis, means) - origin_of(diagnosis, diagnosis->ranks);
    row->window_ms = ((double)steps->end[steps->count - 1] - (double)steps->start[0]) / 1e6;
    row->total_ms = means->gaps & GAP_LENGTH ? NO_REAL : means->total;
    double *const parts[PART_COUNT] = {&row->compute_ms, &row->peer_wait_ms, &row->communication_ms, &row->copy_ms,
                                       &row->idle_ms};
    for (unsigned part = 0; has_parts(means) && part < PART_COUNT; part++)
        *parts[part] = means->parts[part];
}

/* `means` is NULL for a rank without counted steps. */
static void add_choice(struct choices *choices, const struct job_rank *member, const struct rank_means *means)
{
    const struct diagnosis *diagnosis = choices->diagnosis;
    struct strings *strings = diagnosis->job->strings;
    size_t place = means ? (size_t)(means - diagnosis->ranks) : SIZE_MAX;
    if (choices->accounts->count >= MOST_ACCOUNTS && !is_featured(diagnosis, place))
        return;
    const char *host = member->profile.facts->host_name;
    struct page_account_row row = {.rank = member->rank == NO_RANK ? NO_INTEGER : member->rank,
                                   .device = NO_INTEGER,
                                   .host = host ? strings_add_text(strings, host) : NO_STRING,
                                   .capture = (uint32_t)member->capture,
                                   .is_featured = is_featured(diagnosis, place),
                                   .is_damaged = json_array_size(member->problems) > 0};
    row.window_ms = row.total_ms = row.compute_ms = row.peer_wait_ms = NO_REAL;
    row.communication_ms = row.copy_ms = row.idle_ms = NO_REAL;
    if (means)
        add_means(&row, diagnosis, means);
    else
        row.name = member->rank == NO_RANK ? strings_add_text(strings, "this process")
                                           : strings_printf(strings, "rank %" PRId64, member->rank);
    choices->views[choices->accounts->count] = means ? means->profile : &member->profile;
    choices->focus = place == diagnosis->focus ? choices->accounts->count : choices->focus;
    page_account_add(choices->accounts, row);
}

static void add_choices(struct choices *choices)
{
    const struct diagnosis *diagnosis = choices->diagnosis;
    const struct job *job = diagnosis->job;
    const struct rank_means *means = diagnosis->ranks, *end = means + diagnosis->rank_count;
    for (const struct job_rank *member = job->ranks; member < job->ranks + job->rank_count; member++) {
        if (means == end || means->member != member)
            add_choice(choices, member, NULL);
        for (; means < end && means->member == member; means++)
            add_choice(choices, member, means);
    }
}

static void pack_shared_tables(struct pack *pack, const struct choices *choices)
{
    struct memory *memory = choices->diagnosis->job->memory;
    size_t count = choices->accounts->count;
    struct row_group *groups = ALLOCATE(memory, struct row_group, count);
    for (size_t i = 0; i < COUNT_OF(SHARED_TABLES); i++) {
        size_t share = MIN(SHARED_TABLES[i].rows / count, MOST_ROWS_OF_A_RANK);
        for (size_t row = 0; row < count; row++)
            groups[row] = first_rows(choices->views[row]->tables[SHARED_TABLES[i].table],
                                     choices->accounts->is_featured[row] ? MAX(share, ROWS_OF_THE_FEATURED) : share);
        pack_groups(pack, SHARED_TABLES[i].table, SHARED_TABLES[i].columns, groups, count);
    }
    memory_free(memory, groups);
}

static void pack_links(struct pack *pack, const struct diagnosis *diagnosis)
{
    struct page_link_table *rows = (void *)table_create(diagnosis->job->memory, &TABLE_SCHEMAS[TABLE_page_link]);
    for (int is_slow = 1; is_slow >= 0; is_slow--)
        for (const struct link_speed *link = diagnosis->links; link < diagnosis->links + diagnosis->link_count; link++)
            if (link->is_slow == is_slow && rows->count < MOST_LINKS)
                page_link_add(rows, (struct page_link_row){link->from, link->to, link->link, link->mb, link->ms,
                                                           link->usual_ms, link->is_slow});
    struct row_group group = {&rows->any, 0, rows->count, (row_id)diagnosis->link_count};
    pack_groups(pack, TABLE_page_link, NULL, &group, 1);
    table_destroy(&rows->any);
}

/* Only whole steps. */
static void pack_segments(struct pack *pack, const struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->job;
    const struct path_segment_table *segments = diagnosis->path.segments;
    struct page_segment_table *rows = (void *)table_create(job->memory, &TABLE_SCHEMAS[TABLE_page_segment]);
    row_id count = MIN(segments->count, MOST_SEGMENTS);
    while (count && count < segments->count && segments->step[count] == segments->step[count - 1])
        count--;
    int64_t origin = origin_of(diagnosis, diagnosis->ranks);
    for (row_id row = 0; row < count; row++) {
        const struct job_rank *rank = &job->ranks[segments->member[row]];
        page_segment_add(rows,
                         (struct page_segment_row){(uint32_t)rank->capture, segments->step[row], segments->kind[row],
                                                   segments->name[row], round_to(segments->share[row], 2),
                                                   job_time(job, rank, segments->start[row]) - origin,
                                                   segments->end[row] - segments->start[row]});
    }
    pack_table(pack, &rows->any, "capture +step kind name share +start duration");
    table_destroy(&rows->any);
}

static void pack_path(struct pack *pack, const struct diagnosis *diagnosis)
{
    const struct critical_path *path = &diagnosis->path;
    if (!path->entries || !diagnosis->rank_count)
        return;
    struct page_path_table *row = (void *)table_create(diagnosis->job->memory, &TABLE_SCHEMAS[TABLE_page_path]);
    page_path_add(row, (struct page_path_row){path->measured_ms, path->replayed_ms, path->first_step, path->last_step,
                                              (uint32_t)path->ranks, path->is_reliable});
    pack_table(pack, &row->any, NULL);
    table_destroy(&row->any);
    struct row_group entries = first_rows(&path->entries->any, MOST_PATH_ENTRIES);
    pack_groups(pack, TABLE_path_entry, NULL, &entries, 1);
    pack_segments(pack, diagnosis);
}

static void pack_facts(struct pack *pack, const struct job *job, const char *input, uint32_t focus)
{
    const struct account_table *account = job->ranks[0].profile.account;
    struct page_job_table *row = (void *)table_create(job->memory, &TABLE_SCHEMAS[TABLE_page_job]);
    page_job_add(row, (struct page_job_row){strings_add_text(job->strings, input),
                                            account->count ? account->filter[0] : NO_STRING, focus,
                                            server_of(job) ? (int64_t)job->server->capture : NO_INTEGER});
    pack_table(pack, &row->any, NULL);
    table_destroy(&row->any);
}

static void pack_rules(struct pack *pack, const struct job *job)
{
    struct page_rule_table *rows = (void *)table_create(job->memory, &TABLE_SCHEMAS[TABLE_page_rule]);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        page_rule_add(rows,
                      (struct page_rule_row){(uint8_t)rule, strings_add_text(job->strings, ADVICE_RULES[rule].subject),
                                             strings_add_text(job->strings, ADVICE_RULES[rule].remedy)});
    pack_table(pack, &rows->any, NULL);
    table_destroy(&rows->any);
}

void pack_job(struct buffer *out, const struct diagnosis *diagnosis, const char *input)
{
    const struct job *job = diagnosis->job;
    struct choices choices = {
        diagnosis, (void *)table_create(job->memory, &TABLE_SCHEMAS[TABLE_page_account]),
        .views = ALLOCATE(job->memory, const struct profile *, job->rank_count + diagnosis->rank_count)};
    add_choices(&choices);
    struct pack pack = pack_begin(job->memory, job->strings);
    pack_facts(&pack, job, input, choices.focus);
    pack_rules(&pack, job);
    struct row_group all = first_rows(&choices.accounts->any, SIZE_MAX);
    all.whole = (row_id)MAX(all.count, MAX(job->rank_count, diagnosis->rank_count));
    pack_groups(&pack, TABLE_page_account, NULL, &all, 1);
    pack_shared_tables(&pack, &choices);
    pack_links(&pack, diagnosis);
    pack_path(&pack, diagnosis);
    const struct profile *server = server_of(job);
    if (server) {
        pack_table(&pack, &server->server->any, NULL);
        pack_table(&pack, &server->latency->any, NULL);
        pack_table(&pack, &server->batch_summary->any, NULL);
    }
    pack_end(&pack, NULL, out);
    memory_free(job->memory, (void *)choices.views);
    table_destroy(&choices.accounts->any);
}
