/*
 * The page is its text, then packs of data for the script, then the script. The room goes in this order: to the text of
 * each job; to each job's own pack; to the details of the ranks that a job's findings are about; to the tables of the
 * other ranks; and to their pictures. Among those others, the ranks that need most time by themselves come first. The
 * first part that does not fit ends its round, so a job of 10,000 ranks has no more files read than the page holds.
 */
#include "export/page/report_page.h"

#include "analyse/model/sort.h"
#include "export/core/assets.h"
#include "export/page/detail.h"
#include "export/page/parts.h"
#include "schemas/version.h"

#include <stdio.h>

/* A job's text takes up to 600 KB. Beyond the first size jobs get their verdict alone, and beyond the second nothing.
 */
#define ROOM_FOR_FINDINGS (1500 * KIB)
#define ROOM_FOR_VERDICTS (2500 * KIB)
/* The element around a pack. */
#define WRAPPING 100
#define MOST_LEADING_RANKS 16

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:\"/>"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>"
    "<meta name=\"generator\" content=\"npuanalyse " NPUPROF_VERSION "\"/><link rel=\"icon\" href=\"data:,\"/>"
    "<title>npuanalyse report</title><style>";

struct filling {
    struct buffer *out;
    size_t room; /* for `out` */
    struct rank_paths paths;
    struct buffer pack;
    struct key_map offered; /* by capture and part */
};

static const char *input_of(const struct job *job, struct rank_paths paths)
{
    if (job->rank_count == 1 && (!job->server || job->server == job->ranks))
        return paths.input(paths.context, job->ranks);
    return job->folder && !text_equal(job->folder, ".") ? job->folder : "";
}

/* Without an input, it has only its verdict. */
static void write_job(struct markup *page, const struct diagnosis *diagnosis, size_t number, size_t count,
                      const char *input)
{
    bool in_full = input != NULL;
    TAG(page, "section", "class", "job", "data-name", F("%s", diagnosis->job->name));
    write_headline(page, diagnosis, count > 1);
    if (!in_full)
        LEAF(page, "p", "The page has no room for more of this job. Analyse its folder by itself.", "class", "note");
    if (in_full)
        write_findings_and_facts(page, diagnosis, number, input);
    if (in_full && diagnosis->rank_count) {
        write_strips(page, diagnosis, number);
        TAG(page, "noscript", NULL);
        write_plain_tables(page, diagnosis);
        markup_close(page);
    }
    markup_close(page);
}

/* Returns how many jobs it has in full. */
static size_t write_text(struct buffer *out, const struct diagnosis *diagnoses, size_t count, struct rank_paths paths)
{
    struct markup markup, *page = &markup;
    size_t shown = 0, in_full = 0;
    markup_begin(page, out);
    TAG(page, "header", NULL);
    for (; shown < count && out->length < ROOM_FOR_VERDICTS; shown++) {
        in_full += out->length < ROOM_FOR_FINDINGS;
        write_job(page, &diagnoses[shown], shown, count,
                  shown < in_full ? input_of(diagnoses[shown].job, paths) : NULL);
    }
    if (shown < count)
        LEAF(page, "p", F("npuanalyse DIR --json has the other %zu jobs.", count - shown), "class", "note");
    TAG(page, "noscript", NULL);
    LEAF(page, "p", "With scripts allowed, this page also has every rank, timelines, flame graphs and more tables.",
         "class", "note");
    markup_end(page);
    return in_full;
}

static void add_base64(struct buffer *out, const struct buffer *data)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = (const uint8_t *)data->bytes;
    char *text = buffer_room(out, data->length / 3 * 4 + 4);
    for (size_t at = 0, length = data->length; at < length; at += 3, text += 4) {
        uint32_t bits = (uint32_t)bytes[at] << 16 | (at + 1 < length ? (uint32_t)bytes[at + 1] << 8 : 0) |
                        (at + 2 < length ? bytes[at + 2] : 0U);
        text[0] = DIGITS[bits >> 18];
        text[1] = DIGITS[bits >> 12 & 63];
        text[2] = DIGITS[bits >> 6 & 63];
        text[3] = DIGITS[bits & 63];
    }
    /* Browsers need no padding. */
    buffer_commit(out, text - (3 - data->length % 3) % 3);
}

/* The bytes that a pack may still have. */
static size_t room_left(const struct filling *filling)
{
    size_t used = filling->out->length + WRAPPING;
    return used < filling->room ? (filling->room - used) / 4 * 3 : 0;
}

static void embed(struct filling *filling, const char *kind, size_t number)
{
    char start[WRAPPING];
    snprintf(start, sizeof start, "<script type=\"text/plain\" id=\"%s-%zu\">", kind, number);
    buffer_add_text(filling->out, start);
    add_base64(filling->out, &filling->pack);
    buffer_add_text(filling->out, "</script>\n");
}

/* False if it does not fit. A part that cannot be read becomes an empty element, of which the script tells. */
static bool offer(struct filling *filling, const struct job_rank *rank, enum detail_part part)
{
    uint64_t key = key_of_pair((uint32_t)rank->capture, part);
    if (key_map_get(&filling->offered, key) != KEY_ABSENT)
        return true;
    if (!room_left(filling))
        return false;
    enum detail_state state =
        read_detail(filling->paths.detail(filling->paths.context, rank), part, room_left(filling), &filling->pack);
    if (state == DETAIL_TOO_LARGE)
        return false;
    filling->pack.length = state == DETAIL_READ ? filling->pack.length : 0;
    embed(filling, part == DETAIL_OF_TABLES ? "tables" : "pictures", rank->capture);
    key_map_number(&filling->offered, key);
    return true;
}

static void offer_account(struct filling *filling, const struct diagnosis *diagnosis, size_t account)
{
    for (unsigned part = 0; account < diagnosis->rank_count && part < DETAIL_PART_COUNT; part++)
        offer(filling, diagnosis->ranks[account].member, part);
}

static void offer_leading_ranks(struct filling *filling, const struct diagnosis *diagnosis)
{
    const struct finding_table *findings = diagnosis->findings;
    if (server_of(diagnosis->job))
        offer(filling, diagnosis->job->server, DETAIL_OF_TABLES);
    offer_account(filling, diagnosis, diagnosis->focus);
    for (row_id row = 0; row < MIN(findings->count, MOST_LEADING_RANKS / 2); row++) {
        offer_account(filling, diagnosis, subject_of_finding(diagnosis, row));
        offer_account(filling, diagnosis, findings->measured_on[row]);
    }
    for (size_t i = 0; i < diagnosis->featured_count; i++)
        offer_account(filling, diagnosis, diagnosis->featured[i]);
}

static bool offer_other_ranks(struct filling *filling, const struct diagnosis *diagnosis, enum detail_part part)
{
    const struct job *job = diagnosis->job;
    struct sort_item *order = ALLOCATE(job->memory, struct sort_item, diagnosis->rank_count);
    for (row_id i = 0; i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        double waiting = rank->parts[PART_PEER_WAIT] + (rank->has_peers ? 0 : rank->parts[PART_COMMUNICATION]);
        order[i] = (struct sort_item){~real_key(rank->total - waiting), i};
    }
    sort_items(job->memory, order, diagnosis->rank_count);
    bool fits = true;
    for (size_t i = 0; fits && i < diagnosis->rank_count; i++)
        fits = offer(filling, diagnosis->ranks[order[i].row].member, part);
    for (size_t i = 0; fits && i < job->rank_count; i++)
        fits = offer(filling, &job->ranks[i], part);
    memory_free(job->memory, order);
    return fits;
}

/* Commands about the only job name all that was analysed, which may be a file or an archive. */
static void embed_packs(struct filling *filling, const struct diagnosis *diagnoses, size_t count, bool is_only)
{
    size_t packed = 0;
    for (; packed < count; packed++) {
        filling->pack.length = 0;
        pack_job(&filling->pack, &diagnoses[packed], is_only ? "" : input_of(diagnoses[packed].job, filling->paths));
        if (filling->pack.length > room_left(filling))
            break;
        embed(filling, "job", packed);
    }
    for (size_t job = 0; job < packed; job++)
        offer_leading_ranks(filling, &diagnoses[job]);
    for (unsigned part = 0; part < DETAIL_PART_COUNT; part++)
        for (size_t job = 0; job < packed && offer_other_ranks(filling, &diagnoses[job], part);)
            job++;
}

void format_report(struct buffer *out, const struct diagnosis *diagnoses, size_t count, size_t room,
                   struct rank_paths paths)
{
    buffer_add_text(out, HEAD);
    buffer_add_text(out, REPORT_CSS);
    buffer_add_text(out, "</style></head><body>");
    size_t in_full = write_text(out, diagnoses, count, paths);
    struct filling filling = {out, room - MIN(strlen(REPORT_JS) + WRAPPING, room), paths, .pack.memory = out->memory,
                              .offered.memory = out->memory};
    embed_packs(&filling, diagnoses, in_full, count == 1);
    buffer_free(&filling.pack);
    key_map_free(&filling.offered);
    buffer_add_text(out, "<script type=\"module\">\n");
    buffer_add_text(out, REPORT_JS);
    buffer_add_text(out, "</script></body></html>\n");
}
