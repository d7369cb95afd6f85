/* Turns the memory controllers' cumulative counts into rates over the time that really passed. */
#include "analyse/model/passes.h"
#include "schemas/capture_format.h"

struct round {
    int64_t start;
    double bytes[CAPTURE_IMC_ROLE_COUNT];
    int64_t counts[CAPTURE_IMC_ROLE_COUNT]; /* none for a role that the host lacks */
};

/* The kernel keeps 64-bit totals, so only a register wraps; a total that falls was opened anew. */
static void add_growth(const struct imc_count_table *rows, row_id before, row_id now, struct round *round)
{
    uint64_t growth =
        ((uint64_t)rows->counted[now] - (uint64_t)rows->counted[before]) & UINT64_MAX >> (64 - rows->bits[now]);
    int64_t enabled = rows->enabled[now] - rows->enabled[before], running = rows->running[now] - rows->running[before];
    if (growth >> 52 || enabled < 0 || running < 0)
        return;
    /* A counter that shares its hardware ran for only a part of the time. */
    double scale = running > 0 ? (double)enabled / (double)running : 1;
    unsigned role = rows->role[now];
    round->start = MAX(round->start, rows->time[before]);
    round->bytes[role] += (double)growth * rows->bytes_per_count[now] * scale;
    round->counts[role] = MIN(MAX(round->counts[role], 0) + (int64_t)growth, INT64_MAX / 4);
}

static void add_round(struct profile *profile, const struct round *round, int64_t end)
{
    double mb[CAPTURE_IMC_ROLE_COUNT], total_mb = 0;
    int64_t accesses = 0;
    for (unsigned role = 0; role < CAPTURE_IMC_ROLE_COUNT; role++) {
        bool is_known = round->counts[role] != NO_INTEGER;
        mb[role] = is_known ? round->bytes[role] * 1e3 / (double)(end - round->start) : NO_REAL;
        if (is_known && role <= CAPTURE_IMC_BOTH) {
            total_mb += mb[role];
            accesses += round->counts[role];
        }
    }
    const int64_t *counts = round->counts;
    memory_bandwidth_add(profile->memory_bandwidth,
                         (struct memory_bandwidth_row){round->start, end, mb[CAPTURE_IMC_READ], mb[CAPTURE_IMC_WRITE],
                                                       total_mb, mb[CAPTURE_IMC_GT], mb[CAPTURE_IMC_IA],
                                                       mb[CAPTURE_IMC_IO], counts[CAPTURE_IMC_READ],
                                                       counts[CAPTURE_IMC_WRITE], accesses, counts[CAPTURE_IMC_GT],
                                                       counts[CAPTURE_IMC_IA], counts[CAPTURE_IMC_IO]});
}

void rank_memory_bandwidth(struct profile *profile)
{
    const struct imc_count_table *rows = profile->imc_count;
    struct key_map latest = {.memory = profile->memory};
    for (row_id first = 0, end = 0; first < rows->count; first = end) {
        while (end < rows->count && rows->time[end] == rows->time[first])
            end++;
        /* A round that a kill cut short would understate the traffic. */
        if (end - first < latest.count)
            continue;
        struct round round = {0};
        for (unsigned role = 0; role < CAPTURE_IMC_ROLE_COUNT; role++)
            round.counts[role] = NO_INTEGER;
        for (row_id row = first; row < end; row++) {
            row_id *before = key_map_at(&latest, key_of_pair(rows->part[row], rows->role[row]));
            if (*before < first)
                add_growth(rows, *before, row, &round);
            *before = row;
        }
        if (round.start)
            add_round(profile, &round, rows->time[first]);
    }
    key_map_free(&latest);
}
