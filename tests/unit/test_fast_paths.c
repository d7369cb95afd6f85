/* Each fast way of doing something, against the plain way. */
#include "analyse/base/files.h"
#include "export/core/emitter.h"
#include "tests/unit/bare_profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BLOCKS 48
#define ROWS 20000

static bool is_filled(const uint8_t *bytes, size_t count, uint8_t value)
{
    return !count || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static void churn(size_t limit)
{
    struct memory *memory = memory_create(&(struct memory_settings){limit, "/tmp", NULL, NULL});
    uint8_t *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    for (uint64_t turn = 0; turn < 600; turn++) {
        size_t slot = hash_mix(turn, 1) % BLOCKS, size = hash_mix(turn, 2) % (MIB >> turn % 4);
        /* Only a block that has never shrunk is promised zeros. */
        if (turn % 3 == 0 || size < sizes[slot]) {
            blocks[slot] = memory_resize(memory, blocks[slot], sizes[slot] /= 2, 1);
            CU_ASSERT(is_filled(blocks[slot], sizes[slot], (uint8_t)(slot + 1)));
            memory_free(memory, blocks[slot]);
            blocks[slot] = NULL;
            sizes[slot] = 0;
        }
        blocks[slot] = memory_resize(memory, blocks[slot], size, 1);
        CU_ASSERT(is_filled(blocks[slot], sizes[slot], (uint8_t)(slot + 1)));
        CU_ASSERT(is_filled(blocks[slot] + sizes[slot], size - sizes[slot], 0));
        memset(blocks[slot], (int)slot + 1, sizes[slot] = size);
    }
    CU_ASSERT_EQUAL(memory_spilled_bytes(memory) > 0, limit > 0);
    memory_destroy(memory);
}

TEST(pages_that_are_used_again_are_zero_and_have_one_owner)
{
    churn(0);
    churn(28 * MIB);
}

/* Single bytes never reach the vector instructions. */
TEST(the_hash_of_a_content_is_the_same_in_any_pieces)
{
    uint8_t bytes[700];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i % 100 < 40 ? 0xFF : (uint8_t)hash_mix(i, 3);
    struct content_hasher bytewise = {0};
    for (size_t length = 1; length <= sizeof bytes; length++) {
        content_hasher_add(&bytewise, bytes + length - 1, 1);
        struct content_hasher halves = {0};
        content_hasher_add(&halves, bytes, length / 3);
        content_hasher_add(&halves, bytes + length / 3, length - length / 3);
        CU_ASSERT_EQUAL(content_hasher_result(&halves).content_hash, content_hasher_result(&bytewise).content_hash);
        CU_ASSERT_EQUAL(content_of_bytes(bytes, length).content_hash, content_hasher_result(&bytewise).content_hash);
    }
}

/* Batches of small numbers, of times that share their first digits or cross 10^8, and of anything; some with gaps. */
static int64_t number_of_row(uint64_t row)
{
    uint64_t batch = row / BATCH_ROWS, random = hash_mix(row, 4);
    if (batch % 5 == 0 && random % 7 == 0)
        return NO_INTEGER;
    const int64_t kinds[] = {(int64_t)(random % 100000000) >> row % 27, 1772442000999000000 + (int64_t)row * 100,
                             (int64_t)random >> row % 64, (int64_t)batch * 1000};
    return kinds[batch % COUNT_OF(kinds)];
}

static void print_row(struct buffer *out, int64_t number)
{
    char line[128] = "-,-,-";
    uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;
    if (number != NO_INTEGER) {
        char time[32];
        snprintf(time, sizeof time, "%s%" PRIu64 ".%03" PRIu64, number < 0 ? "-" : "", size / 1000, size % 1000);
        int kept = (int)strlen(time) - (size % 10 == 0) - (size % 100 == 0);
        snprintf(line, sizeof line, "<%" PRId64 ">,<%s>,<%.*s>", number, time, kept, time);
    }
    buffer_add_text(out, line);
    buffer_add_text(out, "\n");
}

TEST(a_file_of_formatted_columns_equals_printf)
{
    struct profile profile = bare_profile(&(struct facts){0});
    struct buffer expected = {.memory = profile.memory}, written = {.memory = profile.memory};
    buffer_add_text(&expected, "heading\n");
    for (uint64_t row = 0; row < ROWS; row++) {
        gc_pause_add(profile.gc_pause, (struct gc_pause_row){.start = number_of_row(row)});
        print_row(&expected, number_of_row(row));
    }
    struct emitter emitter = emitter_for(&profile, SPELL_CSV);
    const enum format formats[] = {AS_IS, AS_TIME, AS_US};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        emitter_value(&emitter, "<",
                      cell_bind(&profile, "gc_pause", &(struct cell){.value = "start", .format = formats[i]}), ">",
                      "-");
        emitter_literal(&emitter, i + 1 < COUNT_OF(formats) ? "," : "\n");
    }
    char folder[] = "/tmp/npuprof-test-XXXXXX";
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(folder));
    struct sink sink = {path_join(profile.memory, folder, "rows"), .name = "rows"};
    struct rows rows = rows_bind(&profile, &(struct row_filter){.table = "gc_pause"});
    struct error error;
    CU_ASSERT(sink_write(&sink, "heading\n", 8, &error) && emitter_write(&emitter, &rows, &sink, &error) &&
              sink_close(&sink, &error) && read_text_file(sink.path, &written, &error));
    CU_ASSERT(text_equal(buffer_text(&written), buffer_text(&expected)));
    CU_ASSERT_EQUAL(sink_content(&sink).content_hash, content_of_bytes(expected.bytes, expected.length).content_hash);
    CU_ASSERT(unlink(sink.path) == 0 && rmdir(folder) == 0);
    bare_profile_free(&profile);
}
