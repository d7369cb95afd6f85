#include "export/trace/perfetto_members.h"

struct member *members_bind(const struct profile *profile, const struct series *series, size_t *count)
{
    const struct event *event = series->event;
    const char *table = series->view->rows.table;
    size_t most = 1;
    for (const struct cell *cell = event->arguments; cell && cell->name; cell++)
        most++;
    struct member *members = ALLOCATE(profile->memory, struct member, most);
    members[0] = (struct member){&event->name, .value = cell_bind(profile, table, &event->name)};
    *count = 1;
    for (const struct cell *cell = event->arguments; cell && cell->name; cell++)
        if (condition_holds(cell->only, profile->facts->traits))
            members[(*count)++] = (struct member){cell, .value = cell_bind(profile, table, cell)};
    return members;
}

size_t members_fetch(const struct layout *layout, const struct series *series, size_t first, struct member *members,
                     size_t member_count, row_id rows[BATCH_ROWS])
{
    size_t count = 0;
    for (size_t row = first; row < MIN(first + BATCH_ROWS, series->count); row++)
        if (layout->track[series->first + row] != NO_ROW)
            rows[count++] = (row_id)row;
    for (size_t i = 0; i < member_count; i++)
        value_fetch(&members[i].value, rows, count, members[i].batch);
    return count;
}

void member_add_text(struct buffer *out, const struct member *member, int64_t bits)
{
    const struct cell *cell = member->cell;
    if (bits == NO_INTEGER) {
        buffer_add_text(out, cell->absent ? cell->absent : "");
        return;
    }
    buffer_add_text(out, cell->prefix ? cell->prefix : "");
    if (member->value.type == VALUE_STRING)
        buffer_add_text(out, text_of(member->value.profile, (string_id)bits));
    else if (member_is_real(member))
        buffer_add_double(out, member_real(member, bits));
    else
        buffer_add_integer(out, bits);
}

bool member_is_real(const struct member *member)
{
    enum format format = member->value.format;
    return member->value.type == VALUE_REAL ||
           (format != AS_IS && format != AS_TEXT && format != AS_ID && format != AS_UNSIGNED && format != AS_HANDLE);
}

double member_real(const struct member *member, int64_t bits)
{
    double real = member->value.type == VALUE_REAL ? real_of(bits) : (double)bits;
    switch (member->value.format) {
    case AS_TIME:
    case AS_US:
        return real / 1e3;
    case AS_KB:
        return real / 1024;
    case AS_MB:
        return real / 1048576;
    case AS_GIGA:
        return real * 1e9;
    case AS_WHOLE:
        return trunc(real);
    case AS_ROUNDED_US:
        return round_to(real / 1e3, 3);
    case AS_ROUNDED:
    case AS_3_DECIMALS:
        return round_to(real, 3);
    case AS_6_DECIMALS:
        return round_to(real, 6);
    default:
        return real;
    }
}
