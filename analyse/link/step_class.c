/*
 * A pass of a language model multiplies one row for each token, and samples one for each sequence. With 700 tokens and
 * 3 sequences some sequence has several, so it is a prefill; whether decodes ride along, kernels do not tell. With 3 of
 * each it is a decode. A graph pads its batch, so there 8 tokens for 3 sequences are a decode of 3 too.
 */
#include "analyse/link/step_class.h"

/* A graph pads a decode to twice its size at most, or to this many tokens. */
#define SMALL_BATCH 16

struct places first_pass_of(const struct kernel_sequence *sequence, struct places step)
{
    size_t place = first_on_duty(sequence, step, DUTY_ATTENTION);
    if (place == step.end)
        return (struct places){step.first, first_on_duty(sequence, step, DUTY_BACKWARD)};
    while (place < step.end && sequence->duties[place] <= DUTY_ATTENTION)
        place++;
    return (struct places){step.first, place};
}

/* The first input of the kernel at a place before `end`, if its size is known; or else NO_ROW. */
static row_id first_input(const struct kernel_sequence *sequence, size_t place, size_t end)
{
    const struct profile *profile = sequence->profile;
    row_id list = place < end ? profile->kernel->tensors[profile->task->kernel[sequence->tasks[place]]] : NO_ROW;
    row_id tensor = list == NO_ROW || !profile->tensor_list->inputs[list] ? NO_ROW : profile->tensor_list->first[list];
    return tensor != NO_ROW && profile->tensor->elements[tensor] > 0 ? tensor : NO_ROW;
}

static int64_t size_of(const struct profile *profile, row_id tensor, uint32_t dim)
{
    return profile->tensor_dim->size[profile->tensor->first_dim[tensor] + dim];
}

/* 0 if that is not known. The blocks of a fractal layout hide it. */
static int64_t rows_of_input(const struct kernel_sequence *sequence, size_t place, size_t end)
{
    const struct profile *profile = sequence->profile;
    row_id tensor = first_input(sequence, place, end);
    if (tensor == NO_ROW || starts_with(text_of(profile, profile->tensor->format[tensor]), "FRACTAL"))
        return 0;
    return profile->tensor->elements[tensor] / size_of(profile, tensor, profile->tensor->dims[tensor] - 1);
}

/* By a query with a dimension for them, or else by the sampler, or else by a head that skips the other tokens. */
static int64_t count_sequences(const struct kernel_sequence *sequence, struct places step, size_t attention,
                               int64_t tokens)
{
    const struct profile *profile = sequence->profile;
    row_id query = first_input(sequence, attention, step.end);
    if (query != NO_ROW && profile->tensor->dims[query] == 4)
        return size_of(profile, query, 0);
    int64_t sampled = rows_of_input(sequence, last_on_duty(sequence, step, DUTY_SAMPLER), step.end);
    int64_t projected = rows_of_input(sequence, last_on_duty(sequence, step, DUTY_MATRIX), step.end);
    return sampled ? sampled : projected < tokens || tokens == 1 ? projected : 0;
}

/* Some attention kernels serve only one class. */
static enum step_class class_by_name(const struct kernel_sequence *sequence, size_t attention, size_t end)
{
    const struct profile *profile = sequence->profile;
    bool decodes = false, prefills = false;
    for (size_t place = attention; place < end && sequence->duties[place] != DUTY_MATRIX; place++) {
        const char *name = text_of(profile, profile->kernel->name[profile->task->kernel[sequence->tasks[place]]]);
        decodes |= strstr(name, "PagedAttention") || strstr(name, "IncreFlashAttention");
        prefills |= strstr(name, "PromptFlashAttention") || strstr(name, "UnpadFlashAttention");
    }
    return decodes ? prefills ? CLASS_MIXED : CLASS_DECODE : prefills ? CLASS_PREFILL : CLASS_OTHER;
}

static bool has_duty(const struct kernel_sequence *sequence, struct places step, enum duty duty)
{
    return first_on_duty(sequence, step, duty) < step.end;
}

struct batch_kind classify_step(const struct kernel_sequence *sequence, struct places step)
{
    if (has_duty(sequence, step, DUTY_BACKWARD) || has_duty(sequence, step, DUTY_OPTIMIZER))
        return (struct batch_kind){CLASS_TRAIN, 0};
    struct places pass = first_pass_of(sequence, step);
    size_t attention = first_on_duty(sequence, pass, DUTY_ATTENTION);
    bool samples = has_duty(sequence, step, DUTY_SAMPLER);
    if (attention == pass.end || (!samples && !has_duty(sequence, step, DUTY_EMBEDDING)))
        return (struct batch_kind){CLASS_OTHER, 0};
    /* A draft model's few layers may follow the pass. A marked step with several passes is of no one class. */
    if (2 * (last_on_duty(sequence, step, DUTY_ATTENTION) - step.first) > 3 * (pass.end - step.first))
        return (struct batch_kind){CLASS_OTHER, 0};
    size_t projection = first_on_duty(sequence, (struct places){attention, pass.end}, DUTY_MATRIX);
    size_t before = first_on_duty(sequence, (struct places){step.first, attention}, DUTY_MATRIX);
    /* The product behind an unfused attention has a row for each head. */
    row_id input = first_input(sequence, projection, pass.end);
    if (input != NO_ROW && sequence->profile->tensor->dims[input] > 2 && before < attention)
        projection = before;
    int64_t tokens = MIN(rows_of_input(sequence, projection, pass.end), INT32_MAX);
    int64_t sequences = count_sequences(sequence, step, attention, tokens);
    struct batch_kind kind = {class_by_name(sequence, attention, pass.end), (uint32_t)tokens};
    if (tokens && tokens <= SMALL_BATCH && !samples &&
        2 * sequence->on_duty[DUTY_SAMPLER] > sequence->on_duty[DUTY_EMBEDDING])
        return (struct batch_kind){CLASS_DUMMY, kind.tokens};
    if (!tokens || !sequences)
        return kind;
    bool is_padded = sequence->profile->task->model[sequence->tasks[projection]] != NO_ID &&
                     tokens <= MAX(SMALL_BATCH, 2 * MIN(sequences, tokens));
    if (kind.class == CLASS_OTHER)
        kind.class = tokens <= sequences || is_padded ? CLASS_DECODE : CLASS_PREFILL;
    if (kind.class == CLASS_DECODE && is_padded)
        kind.tokens = (uint32_t)MIN(tokens, sequences);
    return kind;
}
