#include "analyse/link/kernel_sequence.h"

#include "analyse/model/kernel_types.h"

/* Attention without a fused kernel is a softmax between two of these. They become DUTY_MATRIX and DUTY_ATTENTION. */
enum { DUTY_BATCHED_MATRIX = DUTY_COUNT, DUTY_SOFTMAX };

/* The first word that a type holds, in any case, decides. */
static const struct {
    const char *word;
    uint8_t duty;
} WORDS[] = {
    {"adam", DUTY_OPTIMIZER},
    {"adagrad", DUTY_OPTIMIZER},
    {"adadelta", DUTY_OPTIMIZER},
    {"rmsprop", DUTY_OPTIMIZER},
    {"sgd", DUTY_OPTIMIZER},
    {"applymomentum", DUTY_OPTIMIZER},
    {"gradientdescent", DUTY_OPTIMIZER},
    {"lambapply", DUTY_OPTIMIZER},
    {"addcdiv", DUTY_OPTIMIZER},
    {"foreachaddlist", DUTY_OPTIMIZER},
    {"backpropinput", DUTY_MATRIX}, /* a transposed convolution runs as this too */
    {"grad", DUTY_BACKWARD},
    {"backprop", DUTY_BACKWARD},
    {"backward", DUTY_BACKWARD},
    {"bwd", DUTY_BACKWARD},
    {"mask", DUTY_NONE},
    {"pool", DUTY_NONE},
    {"rotary", DUTY_NONE},
    {"moe", DUTY_NONE},
    {"logsoftmax", DUTY_NONE},
    {"attention", DUTY_ATTENTION},
    {"attn", DUTY_ATTENTION},
    {"flash_fwd", DUTY_ATTENTION},
    {"fmha", DUTY_ATTENTION},
    {"mlakernel", DUTY_ATTENTION},
    {"batchmatmul", DUTY_BATCHED_MATRIX},
    {"matmul", DUTY_MATRIX},
    {"gemm", DUTY_MATRIX},
    {"gemv", DUTY_MATRIX},
    {"nvjet", DUTY_MATRIX},
    {"conv2d", DUTY_MATRIX},
    {"conv3d", DUTY_MATRIX},
    {"convolve", DUTY_MATRIX},
    {"softmax", DUTY_SOFTMAX},
    {"embedding", DUTY_EMBEDDING},
    {"gatherv2", DUTY_EMBEDDING},
    {"argmax", DUTY_SAMPLER},
    {"multinomial", DUTY_SAMPLER},
    {"topktopp", DUTY_SAMPLER},
};

static uint8_t duty_of(const char *type)
{
    const char *scope = strrchr(type, '/');
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasestr(scope ? scope : type, WORDS[i].word))
            return WORDS[i].duty;
    return DUTY_NONE;
}

static bool computes(const struct profile *profile, row_id task)
{
    row_id kernel = profile->task->kernel[task];
    return kernel != NO_ROW && profile->kernel->roles[kernel] & KERNEL_COMPUTES;
}

static void choose_device(struct kernel_sequence *sequence)
{
    const struct profile *profile = sequence->profile;
    struct key_map counts = {.memory = profile->memory};
    for (row_id task = 0; task < profile->task->count; task++) {
        if (!computes(profile, task))
            continue;
        uint32_t *count = key_map_at(&counts, profile->task->device[task]);
        *count = *count == KEY_ABSENT ? 1 : *count + 1;
        if (*count > sequence->count) {
            sequence->count = *count;
            sequence->device = profile->task->device[task];
        }
    }
    key_map_free(&counts);
}

static void read_kernels(struct kernel_sequence *sequence)
{
    const struct profile *profile = sequence->profile;
    const struct kernel_table *kernels = profile->kernel;
    struct key_map first_places = {.memory = profile->memory}, symbols = first_places;
    size_t place = 0;
    for (row_id task = 0; task < profile->task->count; task++) {
        if (!computes(profile, task) || profile->task->device[task] != sequence->device)
            continue;
        row_id kernel = profile->task->kernel[task];
        uint32_t *first = key_map_at(&first_places, key_of_pair(kernels->type[kernel], kernels->name[kernel]));
        if (*first == KEY_ABSENT) {
            string_id type = kernel_type_or_name(profile, kernels->type[kernel], kernels->name[kernel]);
            /* Other look-ups run as the same type of kernel. */
            bool embeds = starts_with(text_of(profile, kernels->name[kernel]), "aclnnEmbedding_");
            *first = (uint32_t)place;
            sequence->symbols[place] = key_map_number(&symbols, key_of_pair(type, embeds));
            sequence->duties[place] = duty_of(text_of(profile, type));
        }
        sequence->symbols[place] = sequence->symbols[*first];
        sequence->duties[place] = sequence->duties[*first];
        sequence->tasks[place++] = task;
    }
    sequence->symbol_count = symbols.count;
    key_map_free(&first_places);
    key_map_free(&symbols);
}

/* A layer may run one kernel for its prefills and one for its decodes, with no matrix product between them. */
static void settle_attention(struct kernel_sequence *sequence)
{
    uint8_t *duties = sequence->duties, before = DUTY_MATRIX;
    size_t softmax = SIZE_MAX;
    for (size_t place = 0; place < sequence->count; place++) {
        uint8_t duty = duties[place];
        if (duty == DUTY_SOFTMAX) {
            softmax = before == DUTY_BATCHED_MATRIX ? place : SIZE_MAX;
            duties[place] = DUTY_NONE;
        } else if (duty == DUTY_ATTENTION) {
            duties[place] = before == DUTY_ATTENTION ? DUTY_NONE : DUTY_ATTENTION;
            before = duty;
        } else if (duty == DUTY_MATRIX || duty == DUTY_BATCHED_MATRIX) {
            if (duty == DUTY_BATCHED_MATRIX && softmax != SIZE_MAX)
                duties[softmax] = DUTY_ATTENTION;
            softmax = SIZE_MAX;
            duties[place] = DUTY_MATRIX;
            before = duty;
        }
    }
}

static bool bounds_pass(uint8_t duty)
{
    return duty == DUTY_EMBEDDING || duty == DUTY_SAMPLER;
}

/* A look-up or an argmax in nearly every layer is no end of a pass, unless all are so and a pass has one layer. */
static void dismiss_frequent_ends(struct kernel_sequence *sequence)
{
    struct seen {
        size_t layers, latest;
    } *seen = ALLOCATE(sequence->profile->memory, struct seen, sequence->symbol_count);
    size_t layer = 1, fewest = SIZE_MAX;
    for (size_t place = 0; place < sequence->count; place++) {
        struct seen *own = &seen[sequence->symbols[place]];
        layer += sequence->duties[place] == DUTY_ATTENTION;
        if (bounds_pass(sequence->duties[place]) && own->latest != layer)
            *own = (struct seen){own->layers + 1, layer};
    }
    for (size_t symbol = 0; symbol < sequence->symbol_count; symbol++)
        fewest = seen[symbol].layers ? MIN(fewest, seen[symbol].layers) : fewest;
    size_t most = (layer - 1) * 3 / 4;
    for (size_t place = 0; fewest <= most && place < sequence->count; place++)
        if (bounds_pass(sequence->duties[place]) && seen[sequence->symbols[place]].layers > most)
            sequence->duties[place] = DUTY_NONE;
    memory_free(sequence->profile->memory, seen);
}

struct kernel_sequence kernel_sequence_of(const struct profile *profile)
{
    struct kernel_sequence sequence = {.profile = profile};
    choose_device(&sequence);
    sequence.tasks = ALLOCATE(profile->memory, row_id, sequence.count);
    sequence.symbols = ALLOCATE(profile->memory, uint32_t, sequence.count);
    sequence.duties = ALLOCATE(profile->memory, uint8_t, sequence.count);
    read_kernels(&sequence);
    settle_attention(&sequence);
    dismiss_frequent_ends(&sequence);
    for (size_t place = 0; place < sequence.count; place++)
        sequence.on_duty[sequence.duties[place]]++;
    return sequence;
}

void kernel_sequence_free(struct kernel_sequence *sequence)
{
    memory_free(sequence->profile->memory, sequence->tasks);
    memory_free(sequence->profile->memory, sequence->symbols);
    memory_free(sequence->profile->memory, sequence->duties);
}

size_t first_on_duty(const struct kernel_sequence *sequence, struct places places, enum duty duty)
{
    while (places.first < places.end && sequence->duties[places.first] != duty)
        places.first++;
    return places.first;
}

size_t last_on_duty(const struct kernel_sequence *sequence, struct places places, enum duty duty)
{
    for (size_t place = places.end; place-- > places.first;)
        if (sequence->duties[place] == duty)
            return place;
    return places.end;
}
