#include "analyse/model/accounts.h"

/* NULL unless it is a table of accounts. */
static uint32_t *npu_column(const struct table *table)
{
    size_t last = 0;
    while (table->schema->columns[last + 1].name)
        last++;
    return text_equal(table->schema->columns[last].name, "npu") ? table_column(table, last) : NULL;
}

static struct table *rows_of_device(const struct table *table, const uint32_t *npus, uint32_t device)
{
    row_id first = 0, end;
    while (first < table->count && npus[first] != device)
        first++;
    for (end = first; end < table->count && npus[end] == device;)
        end++;
    return table_slice(table, first, end - first);
}

struct profile account_view(const struct profile *profile, row_id account)
{
    struct profile view = *profile;
    if (profile->account->count == 1)
        return view;
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        const uint32_t *npus = view.tables[table] ? npu_column(view.tables[table]) : NULL;
        if (npus)
            view.tables[table] = rows_of_device(view.tables[table], npus, profile->account->device[account]);
    }
    view.tables[TABLE_account] = table_slice(&profile->account->any, account, 1);
    return view;
}

void account_view_free(struct profile *view, const struct profile *profile)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (view->tables[table] != profile->tables[table])
            memory_free(profile->memory, view->tables[table]);
}

void for_each_account(struct profile *profile, void (*pass)(struct profile *view), const char *written)
{
    struct table_set own = {0};
    table_set_add(&own, written);
    for (row_id account = 0; account < profile->account->count; account++) {
        struct profile view = account_view(profile, account), working = view;
        for (size_t table = 0; table < TABLE_COUNT; table++)
            if (own.has[table])
                working.tables[table] = table_create(profile->memory, &TABLE_SCHEMAS[table]);
        pass(&working);
        for (size_t table = 0; table < TABLE_COUNT; table++) {
            if (!own.has[table])
                continue;
            uint32_t *npus = npu_column(working.tables[table]);
            for (row_id row = 0; row < working.tables[table]->count; row++)
                npus[row] = profile->account->device[account];
            table_append(profile->tables[table], working.tables[table]);
            table_destroy(working.tables[table]);
        }
        account_view_free(&view, profile);
    }
}
