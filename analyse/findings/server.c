/*
 * What an inference server's requests lose, from the server's own records. These findings are of no rank's step: their
 * `ms` is a mean over the steps of decoding requests, each request counted apart, so it compares with the time per
 * token.
 */
#include "analyse/base/number.h"
#include "analyse/findings/finder.h"

/* Of the time per output token. */
#define NOTABLE_SHARE 0.05

static void add_finding(struct diagnosis *diagnosis, enum finding_kind kind, double total_ms, int64_t occurrences)
{
    double ms = round_to(total_ms / (double)*diagnosis->job->server->profile.server->decode_steps, 6);
    finding_add(diagnosis->findings, (struct finding_row){.kind = (uint8_t)kind,
                                                          .rank = NO_INTEGER,
                                                          .source = NO_INTEGER,
                                                          .destination = NO_INTEGER,
                                                          .ms = ms,
                                                          .gain_ms = ms,
                                                          .measured_on = NO_INDEX,
                                                          .subject = NO_INDEX,
                                                          .detail = NO_ROW,
                                                          .found_ms = total_ms,
                                                          .occurrences = occurrences});
}

/* Where the window cuts every request, a decode batch stands for a token. NO_REAL without either. */
static double ms_a_token(const struct profile *profile)
{
    double ms = profile->latency->count > LATENCY_TPOT ? profile->latency->mean_ms[LATENCY_TPOT] : NO_REAL;
    for (row_id row = 0; isnan(ms) && row < profile->batch_summary->count; row++)
        if (profile->batch_summary->class[row] == BATCH_DECODE)
            ms = profile->batch_summary->mean_ms[row];
    return ms;
}

void find_server_costs(struct diagnosis *diagnosis)
{
    const struct profile *profile = server_of(diagnosis->job);
    if (!profile || *profile->server->decode_steps <= 0)
        return;
    const struct server_table *server = profile->server;
    double notable = NOTABLE_SHARE * ms_a_token(profile) * (double)*server->decode_steps;
    if (*server->stall_ms > notable)
        add_finding(diagnosis, FINDING_PREFILL_STALL, *server->stall_ms, *server->stalled_steps);
    if (*server->preemptions || *server->full_cache_ms > notable)
        add_finding(diagnosis, FINDING_KV_CACHE_FULL, *server->full_cache_ms, *server->preemptions);
}
