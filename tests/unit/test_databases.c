/* The writer of databases on seeded random tables, with SQLite as the judge. .ci/databases runs the larger forms. */
#include "export/core/value.h"
#include "tests/unit/bare_profile.h"
#include "tests/unit/sqlite_judge.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define LONG_TEXT 20000

static const struct facts FACTS;

static uint64_t next_random(uint64_t *state)
{
    return hash_mix(++*state, 1);
}

/* At the edges of every width, and anywhere between. */
static int64_t random_integer(uint64_t *state)
{
    uint64_t choice = next_random(state), edge = (1ULL << choice % 64) + choice / 64 % 3 - 1;
    uint64_t magnitude = choice >> 20 & 1 ? edge : next_random(state) >> choice % 64;
    return choice >> 24 & 7 ? (int64_t)(choice >> 21 & 1 ? -magnitude : magnitude) : NO_INTEGER;
}

static double random_real(uint64_t *state)
{
    uint64_t choice = next_random(state) % 4;
    return choice == 0 ? real_of((int64_t)next_random(state)) : (double)random_integer(state) / (choice == 1 ? 8 : 1);
}

static string_id random_text(const struct profile *profile, uint64_t *state, size_t longest)
{
    static const char *const NEARLY_NUMBERS[] = {"",
                                                 " ",
                                                 "7",
                                                 " 12 ",
                                                 "+3",
                                                 "-0",
                                                 "007",
                                                 "1.",
                                                 ".5",
                                                 "2.50",
                                                 "3.0",
                                                 "1e3",
                                                 "1E-2",
                                                 "1e",
                                                 "1e+",
                                                 "e5",
                                                 ".",
                                                 "-",
                                                 "--1",
                                                 "0x10",
                                                 "1 2",
                                                 "12a",
                                                 "nan",
                                                 "inf",
                                                 "1e999",
                                                 "9223372036854775807",
                                                 "9223372036854775808",
                                                 "-9223372036854775808",
                                                 "140737488355329",
                                                 "\t5\n",
                                                 "步骤",
                                                 "it's"};
    uint64_t choice = next_random(state);
    if (choice % 4)
        return choice % 4 == 1 ? NO_STRING : intern(profile, NEARLY_NUMBERS[choice / 4 % COUNT_OF(NEARLY_NUMBERS)]);
    char text[LONG_TEXT];
    size_t length = choice / 4 % (longest + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(i % 61 == 1 ? 0 : 'a' + (i + choice) % 23);
    return strings_add(profile->strings, text, length);
}

/* Columns keep their value for a while, so that some batches have one type and others many. */
static void add_random_rows(const struct profile *profile, uint64_t seed, size_t count, size_t longest_text)
{
    uint64_t state = seed << 32;
    struct annotation_row row = {0};
    for (size_t i = 0, kept = 0; i < count; i++) {
        if (kept) {
            kept--;
            row.end += row.end > 0 && row.end < INT64_MAX;
        } else {
            kept = next_random(&state) % 200 ? 0 : next_random(&state) % 400;
            row = (struct annotation_row){.end = random_integer(&state),
                                          .thread = (uint32_t)random_integer(&state),
                                          .is_metric = next_random(&state) % 2,
                                          .level = next_random(&state) % 3,
                                          .name = random_text(profile, &state, longest_text),
                                          .domain = random_text(profile, &state, 80),
                                          .value = random_real(&state)};
        }
        /* Distinct keys: of either sign and in any order, or nearly in order. */
        row.start = (int64_t)(seed % 2 ? (i + 1) * 0x9E3779B97F4A7C15 : i % 128 == 1 || i % 128 == 2 ? i ^ 3 : i);
        annotation_add(profile->annotation, row);
    }
}

#define IN_EVERY_AFFINITY(NAME, ...)                                                                \
    {NAME "I INTEGER", __VA_ARGS__}, {NAME "N NUMERIC", __VA_ARGS__}, {NAME "R REAL", __VA_ARGS__}, \
    {                                                                                               \
        NAME "T TEXT", __VA_ARGS__                                                                  \
    }
#define INDEXED_CELLS CELLS({"level INTEGER", "level"}, {"finish INTEGER", "end"}, {"name INTEGER", "domain"})

static const struct db_view EVERY_KIND[] = {
    {"Numbers",
     {"annotation"},
     CELLS(IN_EVERY_AFFINITY("integer", "end"), IN_EVERY_AFFINITY("digits", "end", AS_TEXT, .absent = "-1"),
           IN_EVERY_AFFINITY("real", "value", .absent = "0"), IN_EVERY_AFFINITY("scaled", "thread", AS_KB),
           {"constant INTEGER", "1"}, {"none INTEGER", ""})},
    {"Texts",
     {"annotation"},
     CELLS(IN_EVERY_AFFINITY("text", "name", AS_TEXT), IN_EVERY_AFFINITY("id", "domain", .absent = "N/A"),
           {"filled TEXT", "domain", AS_TEXT, .absent = "none"}, {"orNumber INTEGER", "name", .absent = "4294967295"})},
    {"Keyed", {"annotation"}, CELLS({"a INTEGER", "end"}, {"id INTEGER PRIMARY KEY", "start"}, {"b INTEGER", "#"})},
    {"SomeKeyed", {"annotation", "is_metric"}, CELLS({"id INTEGER PRIMARY KEY", "start"}, {"a TEXT", "name", AS_TEXT})},
    {"Unkeyed", {"annotation"}, CELLS({"id INTEGER PRIMARY KEY", ""})},
    {"Indexed", {"annotation", "is_metric"}, INDEXED_CELLS},
    {"Indexed", {"step_mark"}, CELLS({"level INTEGER", "0"}, {"finish INTEGER", "time"}, {"name INTEGER", "=x"})},
    {"Indexed", {"annotation", "!is_metric"}, INDEXED_CELLS, .index = {"Both", "level,finish"}},
    {"Empty", {"step_mark"}, CELLS({"time INTEGER", "time"}), .index = {"OfNothing", "time"}, .even_if_empty = true},
    {"Absent", {"step_mark"}, CELLS({"time INTEGER", "time"})},
    {"Names", .enumeration = (const struct enumerator[]){{7, "seven"}, {0, "none"}, {300, "many"}, {0}}},
    {NULL}};

struct writing {
    struct export export;
    struct error error;
};

/* All steps are placed before the first is filled, and they are filled backwards. */
static bool write_steps(void *context, size_t item, struct worker *worker)
{
    (void)item;
    struct writing *writing = context;
    struct export *export = &writing->export;
    struct profile seen = *export->profile;
    seen.worker = worker;
    export->profile = &seen;
    size_t last = DB_WRITER.step_count(export->output) - 1;
    bool written = true;
    for (size_t step = 0; written && step < last; step++)
        written = DB_WRITER.write(export, step, &writing->error);
    for (size_t step = last; written && step--;)
        written = DB_WRITER.write_aside(export, &seen, step, &writing->error);
    written = written && DB_WRITER.write(export, last, &writing->error);
    DB_WRITER.release(export);
    export->profile = NULL;
    return sink_close(&export->sink, &writing->error) && written;
}

static bool write_database(struct writing *writing, const struct profile *profile, const struct db_view *views,
                           unsigned threads)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    const char *path = memory_printf(profile->memory, "%s/npuprof-test-%d-%u.db", folder, (int)getpid(), threads);
    const struct output output = {.views = views};
    *writing = (struct writing){{&output, profile, .sink = {path, "the file"}}};
    return workers_run(profile->memory, threads,
                       &(struct work_graph){1, &(struct work_set){{0}}, write_steps, writing});
}

/* Frees the profile, and returns the size of the file. */
static uint64_t check_database(struct profile *profile, const struct db_view *views)
{
    struct writing alone, together;
    CU_ASSERT(write_database(&alone, profile, views, 1));
    unlink(alone.export.sink.path);
    CU_ASSERT(write_database(&together, profile, views, 3));
    const char *path = together.export.sink.path;
    struct content content = content_of_file(path);
    CU_ASSERT(same_content(content, sink_content(&alone.export.sink)));
    CU_ASSERT(same_content(content, sink_content(&together.export.sink)));
    CU_ASSERT(sqlite_agrees(path, profile, views));
    unlink(path);
    bare_profile_free(profile);
    return content.size;
}

static void check_random(const struct db_view *views, uint64_t seed, size_t rows, size_t longest_text)
{
    struct profile profile = bare_profile(&FACTS);
    add_random_rows(&profile, seed, rows, longest_text);
    check_database(&profile, views);
}

TEST(random_tables_are_what_sqlite_would_load)
{
    const size_t sizes[] = {0, 1, 2, 127, 128, 129, 700, 3000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_random(EVERY_KIND, i, sizes[i], sizes[i] < 1000 ? LONG_TEXT : 100);
    const char *more = getenv("RANDOM_DATABASES");
    for (uint64_t seed = 100, end = seed + (more ? strtoull(more, NULL, 10) : 0); seed < end; seed++) {
        size_t rows = hash_mix(seed, 0) % (2U << seed % 17);
        check_random(EVERY_KIND, seed, rows, MIN(10000000 / (rows + 1), LONG_TEXT));
    }
}

TEST(an_index_may_end_anywhere_in_a_leaf_or_a_chunk)
{
    const struct db_view views[] = {
        {"Indexed", {"annotation"}, CELLS({"a INTEGER", "start"}, {"b INTEGER", "end"}), .index = {"Wide", "a,b"}},
        {NULL}};
    for (size_t rows = 175; rows < 215; rows++)
        check_random(views, 1, rows, 0);
    check_random(views, 1, 16385, 0);
    /* Enough for three levels. */
    check_random(views, 3, 40000, 0);
}

TEST(a_text_may_end_anywhere_in_a_page)
{
    struct profile profile = bare_profile(&FACTS);
    const size_t page = 4096, stays = 489;
    char *text = memset(ALLOCATE(profile.memory, char, 4 * page), 'x', 4 * page);
    const size_t edges[] = {page, page + stays, 2 * page, 2 * page + stays, 3 * page};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        for (size_t length = edges[i] - 60; length < edges[i] + 10; length++)
            annotation_add(profile.annotation,
                           (struct annotation_row){.name = strings_add(profile.strings, text, length)});
    check_database(&profile,
                   (const struct db_view[]){{"Texts", {"annotation"}, CELLS({"a TEXT", "name", AS_TEXT})}, {NULL}});
}

TEST(the_schema_may_end_anywhere_in_the_first_page_or_beyond_it)
{
    struct db_view views[200] = {0};
    const struct cell *cells = CELLS({"a_column_with_a_name_that_takes_some_room INTEGER", "start"});
    char names[COUNT_OF(views)][8];
    for (size_t count = 1; count < COUNT_OF(views); count++) {
        snprintf(names[count], sizeof names[count], "T%zu", count);
        views[count - 1] = (struct db_view){names[count], {"annotation"}, cells};
        if ((count > 38 && count < 50) || count + 1 == COUNT_OF(views))
            check_random(views, 0, 1, 0);
    }
}

TEST(two_rows_with_one_key_are_an_error)
{
    struct profile profile = bare_profile(&FACTS);
    for (int64_t i = 0; i < 3; i++)
        annotation_add(profile.annotation, (struct annotation_row){.start = 5 + i % 2});
    const struct db_view views[] = {{"Keyed", {"annotation"}, CELLS({"id INTEGER PRIMARY KEY", "start"})}, {NULL}};
    struct writing writing;
    CU_ASSERT_FALSE(write_database(&writing, &profile, views, 1));
    CU_ASSERT_STRING_EQUAL(writing.error.text, "cannot write the file: table Keyed: two rows have the key 5");
    CU_ASSERT_FALSE(writing.export.sink.created);
    bare_profile_free(&profile);
}

/* With one text the page at 1 GiB falls among leaves, and with the other in a chain of overflow pages. */
static void check_past_the_lock_byte_page(size_t length)
{
    struct profile profile = bare_profile(&FACTS);
    string_id text = strings_add(profile.strings, memset(ALLOCATE(profile.memory, char, length), 'x', length), length);
    for (size_t i = 0; i < 1050 * MIB / length; i++)
        annotation_add(profile.annotation, (struct annotation_row){.start = (int64_t)hash_mix(i, 0), .name = text});
    const struct db_view views[] = {
        {"Large", {"annotation"}, CELLS({"a INTEGER", "start"}, {"b TEXT", "name", AS_TEXT}), .index = {"Behind", "a"}},
        {NULL}};
    CU_ASSERT(check_database(&profile, views) > 1050 * MIB - length);
}

static void a_database_may_pass_a_gibibyte(void)
{
    check_past_the_lock_byte_page(2000);
    check_past_the_lock_byte_page(1000000);
}

__attribute__((constructor)) static void register_large_test(void)
{
    if (getenv("LARGE_DATABASES"))
        unit_register(__FILE__, "a_database_may_pass_a_gibibyte", a_database_may_pass_a_gibibyte);
}
