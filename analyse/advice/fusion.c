/*
 * Finds kernels that one fused kernel could replace. It goes by the types of the kernels and not by the operators, so
 * it works at level 0 and on a bare table of kernels too.
 *
 * Conversions may stand anywhere within a sequence, and go with it. "Cast? Pows ReduceMean Add? Rsqrt Mul Mul?" takes
 * all of Cast Pows ReduceMean Add Rsqrt Mul Cast Mul. The fused kernel must still go through the data once, so the
 * longest of them stays. With times of 7 13 14 1 1 9 7 9, that leaves 47 of 61 at stake, and with them the device's
 * waits for the launch of all but the first.
 */
#include "analyse/advice/advisor.h"
#include "analyse/kernels/operands.h"

#define MOST_ELEMENTS 16
/* How many kernels that are no element may stand between two that are. */
#define MOST_BETWEEN 48
/* A kernel is short beside one that takes this many times as long. */
#define SHORT_RATIO 20

/* Each member but `count` has a bit for each element. */
struct sequence {
    unsigned count, optional, repeating, kept;
    unsigned *of_type; /* those that each of advisor.types matches */
};

/* The runs that a fused kernel replaces. */
struct group {
    uint32_t *runs;
    size_t count, capacity;
};

static void add_member(const struct advisor *advisor, struct group *group, size_t run)
{
    if (group->count == group->capacity)
        group->runs =
            memory_grow(advisor->profile->memory, group->runs, &group->capacity, group->count + 1, sizeof *group->runs);
    group->runs[group->count++] = (uint32_t)run;
}

static void stake_group(struct advisor *advisor, const struct group *group, struct origin origin)
{
    const struct task_table *tasks = advisor->profile->task;
    size_t longest = 0;
    int64_t total = 0;
    for (size_t i = 0; i < group->count; i++) {
        total += duration_of(advisor, group->runs[i]);
        longest = duration_of(advisor, group->runs[i]) > duration_of(advisor, group->runs[longest]) ? i : longest;
    }
    count_occurrence(advisor, total);
    for (size_t i = 0; i < group->count; i++) {
        struct run *run = &advisor->runs[group->runs[i]];
        run->is_fused = true;
        if (i != longest)
            stake_run(advisor, group->runs[i], 1, origin);
        if (i)
            put_at_stake(advisor, EXPOSURE_DELAY, (struct interval){tasks->end[run[-1].task], tasks->start[run->task]},
                         origin);
    }
}

/* False if the capture lacks a type that it needs. */
static bool read_sequence(const struct advisor *advisor, const char *text, size_t length, struct sequence *sequence)
{
    unsigned present = 0;
    memset(sequence->of_type, 0, advisor->type_count * sizeof *sequence->of_type);
    *sequence = (struct sequence){.of_type = sequence->of_type};
    for (const char *at = text; at < text + length && sequence->count < MOST_ELEMENTS; at += strcspn(at, " ;") + 1) {
        size_t size = strcspn(at, " ;");
        unsigned bit = 1U << sequence->count++;
        for (; strchr("?+!", at[size - 1]); size--)
            *(at[size - 1] == '?'   ? &sequence->optional
              : at[size - 1] == '+' ? &sequence->repeating
                                    : &sequence->kept) |= bit;
        for (size_t type = 0; type < advisor->type_count; type++) {
            sequence->of_type[type] |=
                matches_part(at, size, text_of(advisor->profile, advisor->types[type])) ? bit : 0;
            present |= sequence->of_type[type];
        }
    }
    return (present | sequence->optional) == (1U << sequence->count) - 1;
}

/* The bits of the elements that may come once `taken` of them are behind. */
static unsigned next_elements(const struct sequence *sequence, unsigned taken)
{
    unsigned bits = taken ? sequence->repeating & 1U << (taken - 1) : 0;
    for (unsigned element = taken; element < sequence->count; element++) {
        bits |= 1U << element;
        if (!(sequence->optional >> element & 1))
            break;
    }
    return bits;
}

static row_id tensors_of(const struct advisor *advisor, size_t run)
{
    const struct profile *profile = advisor->profile;
    return profile->kernel->tensors[profile->task->kernel[advisor->runs[run].task]];
}

/*
 * The product in Gelu MatMul Mul may be the gate's partner, or else the next layer, with a scale behind it. Only with a
 * partner are both factors as large as the activation. True if the shapes are not known.
 */
static bool joins_branches(const struct advisor *advisor, size_t before, size_t run)
{
    double elements = output_of(advisor->profile, tensors_of(advisor, before), 0).elements;
    for (uint32_t i = 0; i < 2; i++) {
        struct operand factor = input_of(advisor->profile, tensors_of(advisor, run), i);
        if (elements && factor.dims && factor.elements != elements)
            return false;
    }
    return true;
}

/* Whether the sequence begins with this run. If so, the group has its members. */
static bool match_at(const struct advisor *advisor, const struct sequence *sequence, size_t first, struct group *group)
{
    const uint32_t *streams = advisor->profile->task->stream;
    unsigned taken = 0;
    size_t members = group->count = 0;
    int64_t longest = 0;
    for (size_t at = first, last = first; at < MIN(advisor->run_count, last + MOST_BETWEEN); at++) {
        const struct run *run = &advisor->runs[at];
        unsigned fitting = sequence->of_type[run->type] & next_elements(sequence, taken);
        bool completes = (fitting & ~sequence->optional) >> (sequence->count - 1);
        if (streams[run->task] != streams[advisor->runs[first].task] ||
            (advisor->rule->skips_short && !completes && SHORT_RATIO * duration_of(advisor, at) < longest))
            continue;
        if (run->is_fused || (!fitting && !advisor->converts[run->type]))
            break;
        bool follows_kept = (sequence->kept << 1) >> taken & 1;
        if (fitting && members && follows_kept && !joins_branches(advisor, group->runs[members - 1], at))
            break;
        if (fitting) {
            taken = (unsigned)__builtin_ctz(fitting) + 1;
            longest = MAX(longest, duration_of(advisor, at));
            last = at;
        }
        if (!fitting || !(sequence->kept >> (taken - 1) & 1))
            add_member(advisor, group, at);
        members = fitting ? group->count : members;
    }
    group->count = members;
    return members && (sequence->optional | ((1U << taken) - 1)) == (1U << sequence->count) - 1;
}

static row_id first_working_run(const struct advisor *advisor, const struct group *group)
{
    size_t i = 0;
    while (i + 1 < group->count && advisor->converts[advisor->runs[group->runs[i]].type])
        i++;
    return group->runs[i];
}

void check_sequences(struct advisor *advisor)
{
    struct memory *memory = advisor->profile->memory;
    if (!has_runs(advisor))
        return;
    struct sequence sequence = {.of_type = ALLOCATE(memory, unsigned, advisor->type_count)};
    struct group group = {0};
    for (const char *form = advisor->rule->pattern; form; form = strchr(form, ';') ? strchr(form, ';') + 1 : NULL) {
        if (!read_sequence(advisor, form, strcspn(form, ";"), &sequence))
            continue;
        unsigned openers = next_elements(&sequence, 0);
        for (size_t run = 0; run < advisor->run_count; run++)
            if (sequence.of_type[advisor->runs[run].type] & openers && match_at(advisor, &sequence, run, &group))
                stake_group(advisor, &group, (struct origin){ORIGIN_SEQUENCE, first_working_run(advisor, &group)});
    }
    if (advisor->found.occurrences && sequence.count == 1)
        give_up(advisor, OUTCOME_UNMEASURED, "It is one kernel, and no other shows how fast its replacement is.");
    memory_free(memory, sequence.of_type);
    memory_free(memory, group.runs);
}

/* An update that already has a kernel of its own is fused, whatever the optimizer's class. */
static void stake_update(struct advisor *advisor, row_id named, struct group *group, const bool *is_update)
{
    bool is_fused = false;
    for (size_t i = 0; i < group->count; i++)
        is_fused |= is_update[advisor->runs[group->runs[i]].type];
    if (group->count && !is_fused)
        stake_group(advisor, group, (struct origin){ORIGIN_OP, advisor->named_ops[named].op});
    group->count = 0;
}

void check_optimizer(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    if (!has_operators(advisor))
        return;
    bool *is_update = types_matching(advisor, "Apply*|*Adam*|*Lamb*|*Sgd*|*Momentum*|*RmsProp*");
    struct group group = {0};
    row_id current = NO_ROW;
    for (size_t run = 0; run < advisor->run_count; run++) {
        row_id named = named_op_behind(advisor, profile->task->call[advisor->runs[run].task]);
        if (named == NO_ROW)
            continue;
        if (named != current)
            stake_update(advisor, current, &group, is_update);
        current = named;
        add_member(advisor, &group, run);
    }
    stake_update(advisor, current, &group, is_update);
    memory_free(profile->memory, is_update);
    memory_free(profile->memory, group.runs);
}
