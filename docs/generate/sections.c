#include "docs/generate/sections.h"

#include "analyse/base/buffer.h"
#include "analyse/model/tables.h"
#include "docs/generate/wording.h"

#include <stdio.h>

/* A column that so many sections have is a common one. */
#define FEWEST_COMMON_USES 5
/* A section that shares so many columns with an earlier one refers to that. */
#define FEWEST_SHARED_COLUMNS 5
#define TABLE_HEAD "\n| Column | Unit | Meaning |\n|---|---|---|\n"

struct entry {
    const char *name, *unit, *meaning;
};

/* What one view gives to a file or table. */
struct source {
    const char *table;
    const struct cell *cells;
};

struct section {
    const char *chapter, *title, *purpose;
    struct entry *entries;
    size_t count;
};

static bool mean_the_same(const struct entry *a, const struct entry *b)
{
    return text_equal(a->unit, b->unit) && text_equal(a->meaning, b->meaning);
}

static bool has_entry(const struct section *section, const struct entry *entry)
{
    for (size_t i = 0; i < section->count; i++)
        if (text_equal(section->entries[i].name, entry->name) && mean_the_same(&section->entries[i], entry))
            return true;
    return false;
}

static bool have_same_entries(const struct section *a, const struct section *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (!has_entry(b, &a->entries[i]))
            return false;
    return a->count == b->count;
}

static void add_section(struct sections *sections, const char *chapter, const char *title, struct section section)
{
    section.chapter = chapter;
    section.title = title;
    section.purpose = purpose_text(title, section.purpose);
    for (size_t i = 0; i < sections->count; i++) {
        struct section *twin = &sections->items[i];
        if (text_equal(twin->chapter, section.chapter) && have_same_entries(twin, &section)) {
            twin->title = memory_printf(sections->memory, "%s, %s", twin->title, section.title);
            return;
        }
    }
    sections->items =
        memory_grow(sections->memory, sections->items, &sections->capacity, sections->count + 1, sizeof section);
    sections->items[sections->count++] = section;
}

static struct entry entry_of(struct memory *memory, const char *table, const struct cell *cell,
                             const struct db_view *database)
{
    const char *meaning = meaning_text(memory, table, cell, database);
    const char *only = cell->only_if_filled ? "if filled" : condition_text(memory, cell->only);
    int length = (int)strcspn(cell->name, database ? " " : "");
    return (struct entry){
        cell->format == AS_METRICS ? "One for each PMU metric" : memory_printf(memory, "`%.*s`", length, cell->name),
        unit_text(table, cell, database != NULL), *only ? memory_printf(memory, "%s *(%s)*", meaning, only) : meaning};
}

static size_t columns_shown(const struct cell *cells)
{
    size_t count = 0;
    for (; cells->name; cells++)
        count += shows_column(cells);
    return count;
}

/* Of the views that give a file or table its rows, the fullest speaks. The others add the constants that they show. */
static struct section section_of(struct memory *memory, const struct source *sources, size_t count,
                                 const struct db_view *database)
{
    const struct source *fullest = sources;
    for (const struct source *source = sources; source < sources + count; source++)
        fullest = columns_shown(source->cells) > columns_shown(fullest->cells) ? source : fullest;
    struct section section = {.purpose = TABLE_SCHEMAS[table_named(fullest->table, strlen(fullest->table))].purpose};
    while (fullest->cells[section.count].name)
        section.count++;
    section.entries = ALLOCATE(memory, struct entry, section.count);
    for (size_t i = 0; i < section.count; i++) {
        struct entry *entry = &section.entries[i];
        *entry = entry_of(memory, fullest->table, &fullest->cells[i], database);
        for (const struct source *source = sources; source < sources + count; source++) {
            const char *constant = constant_text(&source->cells[i]);
            if (!strstr(entry->meaning, constant))
                entry->meaning = memory_printf(memory, "%s; or `%s`", entry->meaning, constant);
        }
    }
    return section;
}

void sections_add_csv(struct sections *sections, const char *chapter, const char *file, const struct csv_view *views)
{
    size_t count = 0;
    while (views[count].rows.table)
        count++;
    struct source *sources = ALLOCATE(sections->memory, struct source, count);
    for (size_t i = 0; i < count; i++)
        sources[i] = (struct source){views[i].rows.table, views[i].cells};
    add_section(sections, chapter, file, section_of(sections->memory, sources, count, NULL));
}

static struct section table_section(struct memory *memory, const struct db_view *first, const struct db_view *views)
{
    static struct entry names[] = {{"`id`", "", "The number"}, {"`name`", "", "What it stands for"}};
    if (first->enumeration)
        return (struct section){.purpose = "Fixed rows", .entries = names, .count = COUNT_OF(names)};
    struct source *sources = NULL;
    size_t count = 0, capacity = 0;
    for (const struct db_view *view = first; view->name; view++) {
        if (!text_equal(view->name, first->name))
            continue;
        sources = memory_grow(memory, sources, &capacity, count + 1, sizeof *sources);
        sources[count++] = (struct source){view->rows.table, view->cells};
    }
    return section_of(memory, sources, count, views);
}

void sections_add_database(struct sections *sections, const char *file, const struct db_view *views)
{
    for (const struct db_view *view = views; view->name; view++) {
        const struct db_view *first = views;
        while (!text_equal(first->name, view->name))
            first++;
        if (first == view)
            add_section(sections, memory_printf(sections->memory, "Tables of %s", file), view->name,
                        table_section(sections->memory, view, views));
    }
}

static size_t uses_of(const struct sections *sections, const struct entry *entry)
{
    size_t uses = 0;
    for (size_t i = 0; i < sections->count; i++)
        uses += has_entry(&sections->items[i], entry);
    return uses;
}

/* A name has at most one common meaning. */
static struct section common_columns(const struct sections *sections)
{
    struct section common = {0};
    size_t capacity = 0;
    for (const struct section *section = sections->items; section < sections->items + sections->count; section++)
        for (const struct entry *entry = section->entries; entry < section->entries + section->count; entry++) {
            bool is_new = uses_of(sections, entry) >= FEWEST_COMMON_USES;
            for (size_t i = 0; is_new && i < common.count; i++)
                is_new = !text_equal(common.entries[i].name, entry->name);
            if (!is_new)
                continue;
            common.entries = memory_grow(sections->memory, common.entries, &capacity, common.count + 1, sizeof *entry);
            common.entries[common.count++] = *entry;
        }
    return common;
}

static void print_rows(const struct section *section)
{
    fputs(section->count ? TABLE_HEAD : "", stdout);
    const struct entry *end = section->entries + section->count;
    for (const struct entry *entry = section->entries; entry < end; entry++) {
        const struct entry *first = section->entries;
        while (!mean_the_same(first, entry))
            first++;
        if (first != entry)
            continue;
        printf("| %s", entry->name);
        for (const struct entry *other = entry + 1; other < end; other++)
            if (mean_the_same(other, entry))
                printf(", %s", other->name);
        printf(" | %s | %s |\n", entry->unit, entry->meaning);
    }
}

static size_t count_shared(const struct section *section, const struct section *other)
{
    size_t shared = 0;
    for (size_t i = 0; i < section->count; i++)
        shared += has_entry(other, &section->entries[i]);
    return shared;
}

/* Names the columns that the other section explains, and returns the rest. */
static struct section refer_to(struct memory *memory, const struct section *section, const struct section *other,
                               const char *lead)
{
    struct section rest = {.entries = ALLOCATE(memory, struct entry, section->count)};
    for (size_t i = 0; i < section->count; i++) {
        if (has_entry(other, &section->entries[i]))
            printf("%s%s", i == rest.count ? lead : ", ", section->entries[i].name);
        else
            rest.entries[rest.count++] = section->entries[i];
    }
    fputs(rest.count < section->count ? "." : "", stdout);
    return rest;
}

static void print_section(const struct sections *sections, const struct section *section, const struct section *common)
{
    struct memory *memory = sections->memory;
    printf("\n**%s**: %s.", section->title, section->purpose);
    struct section rest = refer_to(memory, section, common, " Common columns: ");
    const struct section *nearest = sections->items;
    for (const struct section *earlier = sections->items; earlier < section; earlier++)
        nearest = count_shared(&rest, earlier) > count_shared(&rest, nearest) ? earlier : nearest;
    if (nearest < section && count_shared(&rest, nearest) >= FEWEST_SHARED_COLUMNS)
        rest = refer_to(memory, &rest, nearest, memory_printf(memory, " As in %s above: ", nearest->title));
    putchar('\n');
    print_rows(&rest);
}

void sections_print(const struct sections *sections)
{
    struct section common = common_columns(sections);
    puts("\n## Common columns");
    print_rows(&common);
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = &sections->items[i];
        if (!i || !text_equal(section->chapter, section[-1].chapter))
            printf("\n## %s\n", section->chapter);
        print_section(sections, section, &common);
    }
}
