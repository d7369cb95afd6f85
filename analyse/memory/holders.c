#include "analyse/memory/holders.h"

#include "analyse/base/buffer.h"

#define MOST_SHARES 12
#define DEEPEST_MODULE 64

string_id module_path(const struct profile *profile, row_id module)
{
    row_id chain[DEEPEST_MODULE];
    size_t depth = 0;
    for (; module != NO_ROW && depth < DEEPEST_MODULE; module = profile->module->parent[module])
        chain[depth++] = module;
    struct buffer text = {.memory = profile->memory};
    while (depth--) {
        buffer_add_text(&text, text_of(profile, profile->module->name[chain[depth]]));
        buffer_add_text(&text, depth ? "/" : "");
    }
    string_id path = text.length ? strings_add(profile->strings, text.bytes, text.length) : NO_STRING;
    buffer_free(&text);
    return path;
}

void order_by_bytes(struct table *table, const int64_t *bytes, row_id first)
{
    struct sort_item *items = ALLOCATE(table->memory, struct sort_item, table->count);
    row_id *order = no_rows(table->memory, table->count);
    for (row_id row = 0; row < table->count; row++)
        items[row] = (struct sort_item){row < first ? 0 : ~(uint64_t)bytes[row], row};
    sort_items(table->memory, items, table->count);
    for (row_id row = 0; row < table->count; row++)
        order[row] = items[row].row;
    table_select(table, order, table->count);
    memory_free(table->memory, order);
    memory_free(table->memory, items);
}

void finish_shares(struct profile *profile, row_id first)
{
    struct peak_share_table *shares = profile->peak_share;
    order_by_bytes(&shares->any, shares->bytes, first);
    row_id rest = first + MOST_SHARES;
    for (; shares->count > rest + 1; shares->count--) {
        shares->name[rest] = intern(profile, ALL_OTHERS);
        shares->bytes[rest] += shares->bytes[shares->count - 1];
    }
}

static string_id share_name(const struct profile *profile, row_id holder, enum share_kind kind)
{
    static const char *const UNKNOWN[] = {
        [SHARE_OPERATOR] = "(no operator)", [SHARE_LINE] = "(no line)", [SHARE_MODULE] = NO_MODULE};
    const struct peak_holder_table *holders = profile->peak_holder;
    if (kind == SHARE_CATEGORY || holders->category[holder] == HELD_OLDER)
        return intern(profile, MEMORY_CATEGORIES[holders->category[holder]].name);
    string_id name = (kind == SHARE_OPERATOR ? holders->operator
                      : kind == SHARE_LINE   ? holders->line
                                             : holders->module_type)[holder];
    return *text_of(profile, name) ? name : intern(profile, UNKNOWN[kind]);
}

static void add_shares(struct profile *profile, row_id first_holder, enum share_kind kind)
{
    const struct peak_holder_table *holders = profile->peak_holder;
    struct peak_share_table *shares = profile->peak_share;
    struct key_map rows = {.memory = profile->memory};
    row_id first = shares->count;
    for (row_id holder = first_holder; holder < holders->count; holder++) {
        string_id name = share_name(profile, holder, kind);
        row_id *row = key_map_at(&rows, name);
        if (*row == NO_ROW)
            *row = peak_share_add(shares, (struct peak_share_row){holders->device[holder], (uint8_t)kind, name, 0});
        shares->bytes[*row] += holders->bytes[holder];
    }
    key_map_free(&rows);
    finish_shares(profile, first);
}

static void add_block(struct profile *profile, struct byte_map *rows, row_id block, int64_t bytes)
{
    const struct memory_block_table *blocks = profile->memory_block;
    struct peak_holder_table *holders = profile->peak_holder;
    row_id module = blocks->module[block];
    const uint32_t key[] = {blocks->category[block], blocks->operator[block], blocks->line[block], module};
    struct byte_entry *row = byte_map_at(rows, key, sizeof key);
    if (row->value == NO_ROW)
        row->value = peak_holder_add(
            holders,
            (struct peak_holder_row){blocks->device[block], 0, 0, blocks->category[block], blocks->operator[block],
                                     blocks->line[block], module_path(profile, module),
                                     module == NO_ROW ? NO_STRING : profile->module->type[module]});
    holders->bytes[row->value] += bytes;
    holders->blocks[row->value]++;
}

/* A tensor of the model at an address that no event mentions was there from the start to the end. */
static void divide_older(struct profile *profile, uint32_t device, int64_t older)
{
    const struct model_tensor_table *tensors = profile->model_tensor;
    const struct memory_event_table *events = profile->memory_event;
    struct key_map is_mentioned = {.memory = profile->memory};
    for (row_id row = 0; row < tensors->count; row++)
        *key_map_at(&is_mentioned, (uint64_t)tensors->address[row]) = false;
    for (row_id event = 0; tensors->count && event < events->count; event++)
        if (events->device[event] == device && !key_map_get(&is_mentioned, (uint64_t)events->address[event]))
            *key_map_at(&is_mentioned, (uint64_t)events->address[event]) = true;
    int64_t held[MEMORY_CATEGORY_COUNT] = {0}, left = older;
    for (row_id row = 0; row < tensors->count; row++) {
        if (tensors->device[row] != device || key_map_get(&is_mentioned, (uint64_t)tensors->address[row]))
            continue;
        held[tensors->category[row]] += MIN(tensors->bytes[row], left);
        left -= MIN(tensors->bytes[row], left);
    }
    held[HELD_OTHER] = left < older ? left : 0;
    row_id first = profile->peak_share->count;
    for (size_t category = 0; category < MEMORY_CATEGORY_COUNT; category++)
        if (held[category])
            peak_share_add(profile->peak_share,
                           (struct peak_share_row){device, SHARE_OLDER,
                                                   intern(profile, MEMORY_CATEGORIES[category].name), held[category]});
    finish_shares(profile, first);
    key_map_free(&is_mentioned);
}

int64_t add_holders(struct profile *profile, row_id event)
{
    const struct memory_block_table *blocks = profile->memory_block;
    uint32_t device = profile->memory_event->device[event];
    int64_t left = total_after(profile, event);
    row_id first = profile->peak_holder->count;
    struct byte_map rows = byte_map_empty(profile->memory);
    bool has_blocks = false;
    /* If releases are lost, more seems alive than the total allows. The oldest blocks are then taken to have gone. */
    for (row_id block = blocks->count; block--;) {
        if (!is_block_of(profile, block, device))
            continue;
        has_blocks = true;
        int64_t bytes = is_alive_after(profile, block, event) ? MIN(blocks->bytes[block], left) : 0;
        if (bytes)
            add_block(profile, &rows, block, bytes);
        left -= bytes;
    }
    byte_map_free(&rows);
    if (left)
        peak_holder_add(profile->peak_holder,
                        (struct peak_holder_row){device, left, .category = has_blocks ? HELD_OLDER : HELD_OTHER});
    order_by_bytes(&profile->peak_holder->any, profile->peak_holder->bytes, first);
    for (enum share_kind kind = SHARE_CATEGORY; kind <= SHARE_MODULE; kind++)
        add_shares(profile, first, kind);
    divide_older(profile, device, has_blocks ? left : 0);
    return has_blocks ? left : NO_INTEGER;
}
