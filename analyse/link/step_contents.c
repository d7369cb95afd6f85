/*
 * Says what each step does, and finds the layers of its first forward pass.
 *
 * Each layer has one anchor: its attention or, in a model without any, a kernel that comes back at equal distances. A
 * layer begins as far before its anchor as the first two have the same kernels there. In "e n q A o n q A o h", "n q"
 * comes before both A, and then e and o differ. So the layers are "n q A o", with e before them and h behind.
 */
#include "analyse/link/step_class.h"
#include "analyse/model/passes.h"

/* Without attention, fewer repeats than this may be chance. */
#define FEWEST_PLAIN_LAYERS 3

struct recurrence {
    row_id step; /* plus 1; the rest is of that step */
    row_id first, latest, count, distance;
    bool is_uneven;
};

struct layer_finder {
    struct profile *profile;
    struct kernel_sequence sequence;
    struct recurrence *recurrences; /* for each symbol */
    row_id *anchors;
    size_t count, capacity;
};

static void add_anchor(struct layer_finder *finder, size_t place)
{
    finder->anchors = memory_grow(finder->profile->memory, finder->anchors, &finder->capacity, finder->count + 1,
                                  sizeof *finder->anchors);
    finder->anchors[finder->count++] = (row_id)place;
}

/* Takes the longest period that fills half of the pass. */
static void anchor_at_period(struct layer_finder *finder, row_id step, struct places pass)
{
    const uint32_t *symbols = finder->sequence.symbols;
    for (row_id place = (row_id)pass.first; place < pass.end; place++) {
        struct recurrence *own = &finder->recurrences[symbols[place]];
        if (own->step != step + 1)
            *own = (struct recurrence){step + 1, place, .latest = place};
        own->is_uneven |= own->count > 1 && place - own->latest != own->distance;
        own->distance = place - own->latest;
        own->latest = place;
        own->count++;
    }
    struct recurrence best = {.distance = 1};
    for (size_t place = pass.first; place < pass.end; place++) {
        const struct recurrence *own = &finder->recurrences[symbols[place]];
        if (!own->is_uneven && own->count >= FEWEST_PLAIN_LAYERS &&
            2 * (size_t)own->count * own->distance >= pass.end - pass.first &&
            (own->distance > best.distance || (own->distance == best.distance && own->count < best.count)))
            best = *own;
    }
    for (size_t layer = 0; layer < best.count; layer++)
        add_anchor(finder, best.first + layer * best.distance);
}

static void add_layers(struct layer_finder *finder, row_id step, struct places pass, int64_t shift)
{
    const struct kernel_sequence *sequence = &finder->sequence;
    const row_id *anchors = finder->anchors;
    size_t lead = 0, most = anchors[0] - pass.first;
    for (size_t layer = 1; layer < finder->count; layer++)
        most = MIN(most, anchors[layer] - anchors[layer - 1] - 1);
    while (lead < most && sequence->symbols[anchors[0] - lead - 1] == sequence->symbols[anchors[1] - lead - 1])
        lead++;
    for (size_t layer = 0; layer < finder->count; layer++) {
        bool is_last = layer + 1 == finder->count;
        size_t first = anchors[layer] - lead;
        size_t end = is_last ? MIN(first + anchors[layer] - anchors[layer - 1], pass.end) : anchors[layer + 1] - lead;
        int64_t until = is_last ? end_at(sequence, end - 1) : start_at(sequence, end);
        step_layer_add(finder->profile->step_layer, (struct step_layer_row){step, start_at(sequence, first) + shift,
                                                                            until + shift, (uint32_t)(end - first)});
    }
}

static uint32_t find_layers(struct layer_finder *finder, row_id step, struct places kernels, int64_t shift)
{
    struct places pass = first_pass_of(&finder->sequence, kernels);
    finder->count = 0;
    for (size_t place = pass.first; place < pass.end; place++)
        if (finder->sequence.duties[place] == DUTY_ATTENTION)
            add_anchor(finder, place);
    if (!finder->count)
        anchor_at_period(finder, step, pass);
    if (finder->count > 1)
        add_layers(finder, step, pass, shift);
    return (uint32_t)finder->count;
}

void link_step_contents(struct profile *profile)
{
    const struct step_table *steps = profile->step;
    if (!steps->count)
        return;
    struct layer_finder finder = {profile, .sequence = kernel_sequence_of(profile)};
    const struct kernel_sequence *sequence = &finder.sequence;
    finder.recurrences = ALLOCATE(profile->memory, struct recurrence, sequence->symbol_count);
    int64_t shift = shift_of_device(profile, sequence->device).shift;
    struct places kernels = {0, 0};
    for (row_id step = 0; step < steps->count; step++) {
        int64_t start = steps->host_start[step] - (steps->is_on_device[step] ? 0 : shift);
        while (kernels.end < sequence->count && start_at(sequence, kernels.end) < start)
            kernels.end++;
        kernels.first = kernels.end;
        while (kernels.end < sequence->count &&
               start_at(sequence, kernels.end) + shift < profile->step_extent->finish[step])
            kernels.end++;
        struct batch_kind kind = steps->class[step] == CLASS_OTHER
                                     ? classify_step(sequence, kernels)
                                     : (struct batch_kind){steps->class[step], steps -> tokens[step]};
        step_content_add(profile->step_content,
                         (struct step_content_row){(uint32_t)(kernels.end - kernels.first), (uint8_t)kind.class,
                                                   kind.tokens, find_layers(&finder, step, kernels, shift)});
    }
    memory_free(profile->memory, finder.recurrences);
    memory_free(profile->memory, finder.anchors);
    kernel_sequence_free(&finder.sequence);
}
