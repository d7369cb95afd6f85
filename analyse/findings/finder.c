#include "analyse/findings/finder.h"

struct finding_row finding_of(const struct diagnosis *diagnosis, enum finding_kind kind, double ms,
                              const struct rank_means *measured_on, const struct rank_means *subject)
{
    return (struct finding_row){.kind = (uint8_t)kind,
                                .rank = subject && subject->rank != NO_RANK ? subject->rank : NO_INTEGER,
                                .source = NO_INTEGER,
                                .destination = NO_INTEGER,
                                .ms = ms,
                                .gain_ms = ms,
                                .measured_on = (uint32_t)(measured_on - diagnosis->ranks),
                                .subject = subject ? (uint32_t)(subject - diagnosis->ranks) : NO_INDEX,
                                .detail = NO_ROW};
}

double costliest_ms(const struct diagnosis *diagnosis, enum finding_kind kind)
{
    double most = -1;
    for (row_id row = 0; row < diagnosis->findings->count; row++)
        if (diagnosis->findings->kind[row] == kind)
            most = MAX(most, diagnosis->findings->ms[row]);
    return most;
}

bool has_shapes(const struct diagnosis *diagnosis, string_id shapes)
{
    return strpbrk(finding_text(diagnosis, shapes), "0123456789") != NULL;
}

int64_t peer_rank(const struct diagnosis *diagnosis, const struct rank_means *rank, string_id group, uint32_t member,
                  int64_t listed)
{
    return listed != NO_INTEGER ? listed : MAX(job_peer_key(diagnosis->job, rank->member, group, member), NO_RANK);
}
