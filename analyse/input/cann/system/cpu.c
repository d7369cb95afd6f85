/*
 * host_cpu: each sample is /proc/uptime, and the stat line of each thread of the process.
 *
 * The ticks that a thread gained between two samples go to the CPU on which the later one found it. With samples 10
 * ticks apart on a host of 4 CPUs, 5 ticks on CPU 2 and 2 on CPU 3 are 50% and 20%, and their mean is 17.5%.
 */
#include "analyse/input/cann/system/lines.h"
#include "analyse/model/sort.h"

struct thread_reading {
    int64_t thread, ticks;
    uint32_t cpu;
};

struct cpu_sample {
    int64_t time, uptime;   /* the latter is NO_INTEGER until its line has been read */
    struct key_map numbers; /* of the readings, by thread */
    struct thread_reading *readings;
    size_t capacity;
};

struct cpu_reader {
    struct profile *profile;
    struct cpu_sample last, current;
};

/* The name may hold blanks and brackets, so the fields are counted from its end: the state is field 2. */
static bool read_thread(struct cpu_sample *sample, struct text_span line)
{
    int64_t thread, user, system, cpu;
    const char *name_end = memrchr(line.at, ')', span_length(line));
    if (!take_number(&line, 0, &thread) || !name_end)
        return false;
    line.at = name_end + 1;
    skip_words(&line, 11);
    if (!take_number(&line, 0, &user) || !take_number(&line, 0, &system))
        return false;
    skip_words(&line, 23);
    if (!take_number(&line, 0, &cpu) || cpu >= UINT32_MAX)
        return false;
    row_id row = key_map_number(&sample->numbers, (uint64_t)thread);
    sample->readings = memory_grow(sample->numbers.memory, sample->readings, &sample->capacity, sample->numbers.count,
                                   sizeof *sample->readings);
    sample->readings[row] = (struct thread_reading){thread, user + system, (uint32_t)cpu};
    return true;
}

static bool read_cpu_line(void *context, struct text_span line)
{
    struct cpu_sample *sample = &((struct cpu_reader *)context)->current;
    if (sample->uptime != NO_INTEGER)
        return read_thread(sample, line);
    return !span_find(line, "(") && take_number(&line, 9, &sample->uptime);
}

static void add_usage(struct profile *profile, int64_t time, uint32_t cpu, double percent)
{
    process_cpu_add(profile->process_cpu,
                    (struct process_cpu_row){time, cpu, percent, cpu == NO_ID, time >= profile->facts->start});
}

static void add_interval(struct profile *profile, const struct cpu_sample *last, const struct cpu_sample *current)
{
    double elapsed = (double)(current->uptime - last->uptime) * profile->host_size->tick_rate[0] / 1e9, total = 0;
    double *gains = ALLOCATE(profile->memory, double, current->numbers.count);
    struct sort_item *by_cpu = ALLOCATE(profile->memory, struct sort_item, current->numbers.count);
    size_t count = 0;
    for (row_id row = 0; row < current->numbers.count; row++) {
        row_id before = key_map_get(&last->numbers, (uint64_t)current->readings[row].thread);
        /* Fewer ticks than before are those of a new thread with an old id. */
        if (before == KEY_ABSENT || current->readings[row].ticks < last->readings[before].ticks)
            continue;
        gains[row] = MIN((double)(current->readings[row].ticks - last->readings[before].ticks), elapsed);
        by_cpu[count++] = (struct sort_item){current->readings[row].cpu, row};
    }
    sort_items(profile->memory, by_cpu, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_key(by_cpu, count, first);
        double ticks = 0;
        for (size_t i = first; i < end; i++)
            ticks += gains[by_cpu[i].row];
        total += ticks;
        /* More than all of the time means that threads moved here, and where they ran is not known. */
        if (percent_of(ticks, elapsed) <= 100)
            add_usage(profile, last->time, (uint32_t)by_cpu[first].key, percent_of(ticks, elapsed));
    }
    add_usage(profile, last->time, NO_ID, percent_of(total, elapsed * (double)profile->host_size->cpus[0]));
    memory_free(profile->memory, gains);
    memory_free(profile->memory, by_cpu);
}

static void empty_sample(struct memory *memory, struct cpu_sample *sample)
{
    key_map_free(&sample->numbers);
    memory_free(memory, sample->readings);
    *sample = (struct cpu_sample){.uptime = NO_INTEGER, .numbers = {.memory = memory}};
}

static void finish_cpu_sample(void *context, int64_t time, bool is_whole)
{
    struct cpu_reader *state = context;
    if (is_whole && state->current.numbers.count) {
        state->current.time = time;
        if (state->last.numbers.count && state->current.uptime > state->last.uptime)
            add_interval(state->profile, &state->last, &state->current);
        struct cpu_sample used = state->last;
        state->last = state->current;
        state->current = used;
    }
    empty_sample(state->profile->memory, &state->current);
}

void decode_process_cpu(const struct capture *capture, struct profile *profile)
{
    if (profile->host_size->cpus[0] <= 0 || profile->host_size->tick_rate[0] <= 0) {
        report_unknown_size(capture, "host_cpu.data");
        return;
    }
    struct cpu_sample empty = {.uptime = NO_INTEGER, .numbers = {.memory = profile->memory}};
    struct cpu_reader state = {profile, empty, empty};
    read_timed_samples(capture, "host_cpu.data", &(struct sample_parser){read_cpu_line, finish_cpu_sample, &state});
    empty_sample(profile->memory, &state.last);
}
