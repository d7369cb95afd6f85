/* perf's samples, and their distinct stacks. */
#include "analyse/input/perf/samples.h"
#include "analyse/capture/decoder.h"
#include "analyse/input/perf/open.h"
#include "analyse/model/sort.h"

#include <float.h>
#include <stdlib.h>

#define MOST_PERF_WEIGHT (INT64_MAX / 4)

struct folder {
    struct profile *profile;
    const struct perf_scope *scope; /* NULL: no samples are kept, and none is filtered */
    struct string_cache strings;
    struct key_map rows; /* by the stack's string, since texts that are not UTF-8 can become equal */
    uint64_t foreign_samples;
    uint128_t *weights, total_weight; /* by row, with PERF_DECIMALS decimals */
    size_t weight_capacity;
};

static struct folder folder_for(struct profile *profile, const struct perf_scope *scope)
{
    return (struct folder){profile, scope, string_cache_for(profile->strings), .rows = {.memory = profile->memory}};
}

static bool is_foreign(const struct perf_scope *scope, const struct perf_reading *reading)
{
    for (size_t i = 0; i < scope->other_pid_count; i++)
        if (scope->other_pids[i] == reading->pid)
            return true;
    return reading->time < scope->since || reading->time > scope->until;
}

static uint64_t power_of_ten(int exponent)
{
    uint64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

static void add_reading(void *context, const struct perf_reading *reading)
{
    struct folder *folder = context;
    struct perf_stack_table *stacks = folder->profile->perf_stack;
    if (folder->scope && is_foreign(folder->scope, reading)) {
        folder->foreign_samples++;
        return;
    }
    struct text_span text = reading->stack;
    string_id stack = cache_span(&folder->strings, text);
    row_id *row = key_map_at(&folder->rows, stack);
    if (*row == NO_ROW) {
        const char *last = memrchr(text.at, ';', span_length(text));
        *row = perf_stack_add(
            stacks, (struct perf_stack_row){
                        stack, cache_span(&folder->strings, (struct text_span){last ? last + 1 : text.at, text.end}),
                        .samples = reading->is_folded ? NO_INTEGER : 0});
        folder->weights = memory_grow(folder->profile->memory, folder->weights, &folder->weight_capacity, stacks->count,
                                      sizeof *folder->weights);
        folder->weights[*row] = 0;
    }
    /* No real weight comes near this, and the sum of all cannot overflow. */
    uint128_t room = (uint128_t)MOST_PERF_WEIGHT * power_of_ten(PERF_DECIMALS) - folder->total_weight;
    uint128_t exact = MIN((uint128_t)reading->weight * power_of_ten(PERF_DECIMALS - reading->decimals), room);
    folder->total_weight += exact;
    folder->weights[*row] += exact;
    int64_t weight = (int64_t)MIN(reading->weight, (uint64_t)MOST_PERF_WEIGHT);
    stacks->samples[*row] += stacks->samples[*row] != NO_INTEGER;
    if (folder->scope)
        perf_sample_add(folder->profile->perf_sample,
                        (struct perf_sample_row){clamp_time(reading->time), clamp_time(reading->time + weight),
                                                 reading->pid, reading->thread, *row});
}

static int compare_stacks(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    return strcmp(text_of(profile, profile->perf_stack->stack[*(const row_id *)a]),
                  text_of(profile, profile->perf_stack->stack[*(const row_id *)b]));
}

/* Takes the fewest decimals that lose nothing, or the most with which a double holds the total. */
static void set_weights(struct folder *folder)
{
    struct perf_stack_table *stacks = folder->profile->perf_stack;
    if (!folder->weights)
        return;
    uint8_t decimals = 0;
    uint64_t unit = power_of_ten(PERF_DECIMALS);
    for (row_id row = 0; row < stacks->count; row++)
        for (; folder->weights[row] % unit && !(folder->total_weight / (unit / 10) >> DBL_MANT_DIG); unit /= 10)
            decimals++;
    for (row_id row = 0; row < stacks->count; row++) {
        stacks->weight[row] = (int64_t)((folder->weights[row] + unit / 2) / unit);
        stacks->decimals[row] = decimals;
    }
    memory_free(folder->profile->memory, folder->weights);
}

static void finish_folding(struct folder *folder)
{
    set_weights(folder);
    struct profile *profile = folder->profile;
    size_t count = profile->perf_stack->count;
    row_id *order = rows_in_order(profile->memory, count), *new_row = ALLOCATE(profile->memory, row_id, count);
    qsort_r(order, count, sizeof *order, compare_stacks, profile);
    table_select(&profile->perf_stack->any, order, count);
    for (row_id row = 0; row < count; row++)
        new_row[order[row]] = row;
    for (row_id sample = 0; folder->scope && sample < profile->perf_sample->count; sample++)
        profile->perf_sample->stack[sample] = new_row[profile->perf_sample->stack[sample]];
    memory_free(profile->memory, order);
    memory_free(profile->memory, new_row);
    string_cache_free(&folder->strings);
    key_map_free(&folder->rows);
}

struct perf_tally fold_perf_text(struct profile *profile, struct text_stream *text, struct perf_naming naming)
{
    struct folder folder = folder_for(profile, NULL);
    struct perf_tally tally = perf_text_read(text, naming, add_reading, &folder);
    finish_folding(&folder);
    return tally;
}

static void read_file(struct folder *folder, const struct raw_slice *file)
{
    struct problem_log *problem_log = folder->profile->problem_log;
    struct perf_input input;
    struct error ignored;
    if (!perf_input_open(&input, folder->profile->memory, file->path, "perf", &ignored)) {
        problems_raise(problem_log, PROBLEM_unread_perf_data, 1, file->path);
        return;
    }
    folder->foreign_samples = 0;
    struct perf_tally read = perf_text_read(&input.text, (struct perf_naming){0}, add_reading, folder);
    problems_raise(problem_log, PROBLEM_unread_perf_data, !perf_input_close(&input, &ignored), file->path);
    problems_raise(problem_log, PROBLEM_lost_perf_sample, read.lost, file->path);
    problems_raise(problem_log, PROBLEM_invalid_record, read.unread_lines, file->path);
    problems_tally(problem_log, KIND_PERF,
                   (struct tally){file->size, read.samples - folder->foreign_samples,
                                  read.other_events + folder->foreign_samples, read.unread_lines});
}

/* npucollect samples the CPU clock, so a period is in ns. */
static void end_at_next_sample(struct profile *profile)
{
    struct perf_sample_table *samples = profile->perf_sample;
    struct key_map latest = {.memory = profile->memory};
    for (row_id sample = 0; sample < samples->count; sample++) {
        row_id *before = key_map_at(&latest, samples->thread[sample]);
        if (*before != NO_ROW)
            samples->end[*before] = MIN(samples->end[*before], samples->time[sample]);
        *before = sample;
    }
    key_map_free(&latest);
}

void decode_perf(const struct capture *capture, struct profile *profile)
{
    struct folder folder = folder_for(profile, capture->perf_scope);
    const struct raw_slice *file;
    for (size_t number = 0; (file = capture_file(capture, KIND_PERF, number)); number++)
        read_file(&folder, file);
    finish_folding(&folder);
    table_sort(&profile->perf_sample->any, profile->perf_sample->time);
    end_at_next_sample(profile);
}
