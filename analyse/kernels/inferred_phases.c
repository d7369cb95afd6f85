/*
 * Some kernels show their phase: one named like a gradient, one of an optimizer, a loss, and a forward one that has a
 * gradient kernel of its own. Between two of one phase, all is of that phase. Between two of different ones:
 *
 *     RmsNorm MatMul Exp | OnesLike Mul MatMul RmsNormGrad MatMul MatMul | LpNorm Mul ApplyAdamW | Cast Gather RmsNorm
 *     forward              backward                                        optimizer               forward
 *
 * The backward pass begins with the ones that seed it, or else behind the longest pause, in which a pipeline's stage
 * gets its gradient. It ends with its last matrix product or look-up, and the next forward pass begins as the first one
 * did. Recomputation looks like the forward pass, and counts as that.
 */
#include "analyse/kernels/inferred_phases.h"

#include "analyse/link/kernel_sequence.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/work_names.h"

struct inference {
    struct profile *profile;
    struct kernel_sequence sequence;
    uint8_t *signs;    /* by symbol: the phase that it shows, or PHASE_OTHER */
    bool *seeds;       /* by symbol */
    size_t first_sign; /* the place of the first forward sign */
};

static const char *type_at(const struct inference *inference, size_t place)
{
    const struct profile *profile = inference->profile;
    return text_of(profile, type_or_name(profile, profile->task->kernel[inference->sequence.tasks[place]]));
}

/* RmsNormGrad has the stem RmsNorm, and Conv2DBackpropFilter the stem Conv2D. */
static size_t stem_length(const char *type)
{
    const char *grad = strstr(type, "Grad"), *end = grad ? grad : strstr(type, "Back");
    return end ? (size_t)(end - type) : 0;
}

static void read_signs(struct inference *inference)
{
    const struct kernel_sequence *sequence = &inference->sequence;
    struct memory *memory = inference->profile->memory;
    const char **types = ALLOCATE(memory, const char *, sequence->symbol_count);
    struct byte_map stems = byte_map_empty(memory);
    for (size_t place = 0; place < sequence->count; place++) {
        uint32_t symbol = sequence->symbols[place], duty = sequence->duties[place];
        if (types[symbol])
            continue;
        const char *type = types[symbol] = type_at(inference, place);
        inference->seeds[symbol] = has_any_word(span_of(type), "^OnesLike ^Fill");
        bool is_forward = duty == DUTY_ATTENTION || has_any_word(span_of(type), "CrossEntropy NLLLoss");
        inference->signs[symbol] = duty == DUTY_BACKWARD    ? PHASE_BACKWARD
                                   : duty == DUTY_OPTIMIZER ? PHASE_OPTIMIZER
                                   : is_forward             ? PHASE_FORWARD
                                                            : PHASE_OTHER;
        if (duty == DUTY_BACKWARD && stem_length(type))
            byte_map_at(&stems, type, stem_length(type));
    }
    for (size_t symbol = 0; symbol < sequence->symbol_count; symbol++) {
        size_t length = strlen(types[symbol]);
        length -= length > 2 && types[symbol][length - 2] == 'V' && is_digit(types[symbol][length - 1]) ? 2 : 0;
        /* Arithmetic and slices serve every phase, whatever gradient kernels they have. */
        if (byte_map_find(&stems, types[symbol], length) && !inference->signs[symbol] &&
            !has_any_word(span_of(types[symbol]), "slice sqrt ^abs reciprocal ^pad ^bias ^sigmoid$ ^tanh$"))
            inference->signs[symbol] = PHASE_FORWARD;
    }
    byte_map_free(&stems);
    memory_free(memory, types);
}

/* `gap` lies between two signs. Each of these gives the first place of the later phase. */
static size_t behind_longest_pause(const struct kernel_sequence *sequence, struct places gap)
{
    size_t best = gap.end;
    for (size_t place = gap.first; place < gap.end; place++)
        best = idle_before(sequence, place) > idle_before(sequence, best) ? place : best;
    return best;
}

static size_t start_of_backward(const struct inference *inference, struct places gap)
{
    for (size_t place = gap.end; place-- > gap.first;)
        if (inference->seeds[inference->sequence.symbols[place]])
            return place;
    return behind_longest_pause(&inference->sequence, gap);
}

static size_t start_of_forward(const struct inference *inference, struct places gap)
{
    const uint32_t *symbols = inference->sequence.symbols;
    size_t lead = 0;
    if (symbols[gap.end] != symbols[inference->first_sign] || gap.end == inference->first_sign)
        return behind_longest_pause(&inference->sequence, gap);
    while (lead < MIN(gap.end - gap.first, inference->first_sign) &&
           symbols[gap.end - lead - 1] == symbols[inference->first_sign - lead - 1])
        lead++;
    return gap.end - lead;
}

static size_t end_of_backward(const struct kernel_sequence *sequence, struct places gap)
{
    size_t product = last_on_duty(sequence, gap, DUTY_MATRIX);
    return product < gap.end ? product + 1 : gap.first;
}

static void assign(struct inference *inference, struct places places, enum work_phase phase)
{
    struct task_origin_table *origins = inference->profile->task_origin;
    for (size_t place = places.first; place < places.end; place++) {
        row_id task = inference->sequence.tasks[place];
        if (origins->op[task] == NO_ROW) {
            origins->phase[task] = (uint8_t)phase;
            origins->is_inferred[task] = true;
        }
    }
}

static void divide(struct inference *inference)
{
    const struct kernel_sequence *sequence = &inference->sequence;
    enum work_phase phase = PHASE_OTHER;
    struct places gap = {0, 0};
    size_t begun = 0;
    for (; gap.end < sequence->count; gap.end++) {
        enum work_phase sign = inference->signs[sequence->symbols[gap.end]];
        if (sign == PHASE_OTHER)
            continue;
        inference->first_sign = sign == PHASE_FORWARD ? MIN(inference->first_sign, gap.end) : inference->first_sign;
        if (phase != sign && (phase != PHASE_OTHER || (sign != PHASE_FORWARD && gap.end))) {
            gap.first = MAX(gap.first, 1);
            size_t cut = sign == PHASE_BACKWARD  ? start_of_backward(inference, gap)
                         : sign == PHASE_FORWARD ? start_of_forward(inference, gap)
                                                 : end_of_backward(sequence, gap);
            assign(inference, (struct places){begun, cut}, phase);
            begun = cut;
        }
        phase = sign;
        gap.first = gap.end + 1;
    }
    assign(inference, (struct places){begun, sequence->count}, phase);
}

void infer_phases(struct profile *profile)
{
    struct inference inference = {profile, kernel_sequence_of(profile), .first_sign = SIZE_MAX};
    const struct kernel_sequence *sequence = &inference.sequence;
    inference.signs = ALLOCATE(profile->memory, uint8_t, sequence->symbol_count);
    inference.seeds = ALLOCATE(profile->memory, bool, sequence->symbol_count);
    read_signs(&inference);
    if (sequence->on_duty[DUTY_BACKWARD])
        divide(&inference);
    else if (sequence->on_duty[DUTY_ATTENTION] && !sequence->on_duty[DUTY_OPTIMIZER])
        assign(&inference, (struct places){0, sequence->count}, PHASE_FORWARD);
    memory_free(profile->memory, inference.signs);
    memory_free(profile->memory, inference.seeds);
    kernel_sequence_free(&inference.sequence);
}
