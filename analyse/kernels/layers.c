/*
 * Gives each kernel its layer, in every pass.
 *
 * With modules, the layers are the outermost ones that have callees and a sibling of their class. Without, each layer
 * has an anchor in either direction: its attention, and the gradient of that. As in link/step_contents.c, a layer
 * begins as far before its anchor as the first two have the same kernels there. The backward pass counts down:
 *
 *     e  n A o  n A o  h  h' o' A' n'  o' A' n'  e'
 *        0      1            1         0
 */
#include "analyse/kernels/layers.h"

#include "analyse/link/step_class.h"
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/work_names.h"

struct module_place *place_modules(const struct profile *profile)
{
    const struct module_table *modules = profile->module;
    struct module_place *places = ALLOCATE(profile->memory, struct module_place, modules->count);
    bool *has_callees = ALLOCATE(profile->memory, bool, modules->count);
    struct key_map twins = {.memory = profile->memory}, numbers = twins;
    for (row_id module = 0; module < modules->count; module++) {
        places[module].ordinal = ++*key_map_at(&twins, key_of_pair(modules->parent[module], modules->type[module]));
        if (modules->parent[module] != NO_ROW)
            has_callees[modules->parent[module]] = true;
    }
    for (row_id module = 0; module < modules->count; module++) {
        row_id parent = modules->parent[module];
        struct module_place *place = &places[module];
        place->twins = key_map_get(&twins, key_of_pair(parent, modules->type[module])) + 1;
        place->layer = parent == NO_ROW ? NO_ROW : places[parent].layer;
        if (place->layer == NO_ROW && place->twins > 1 && has_callees[module] &&
            !has_any_word(span_of(text_of(profile, modules->type[module])),
                          "^Sequential$ ^ModuleList$ Model$ ^DistributedDataParallel$ ^Float16Module$"))
            place->layer = key_map_number(&numbers, modules->name[module]);
    }
    key_map_free(&twins);
    key_map_free(&numbers);
    memory_free(profile->memory, has_callees);
    return places;
}

/* False if no kernel is in a layer. */
static bool assign_by_modules(struct profile *profile)
{
    struct module_place *places = place_modules(profile);
    bool has_any = false;
    for (row_id task = 0; task < profile->task->count; task++) {
        row_id module = profile->task_origin->module[task], layer = module == NO_ROW ? NO_ROW : places[module].layer;
        profile->task_layer->layer[task] = layer == NO_ROW ? NO_INTEGER : (int64_t)layer;
        has_any |= layer != NO_ROW;
    }
    memory_free(profile->memory, places);
    return has_any;
}

/* The kernels of one phase in one step. */
struct series {
    row_id *places, *anchors; /* the anchors are indexes in the places */
    size_t count, anchor_count;
};

struct assigner {
    struct profile *profile;
    struct kernel_sequence sequence;
    uint8_t *turns_attention; /* by symbol: 0 if that is not known yet, or else 1 more than whether it does */
    struct series forward, backward;
};

static bool is_backward_anchor(struct assigner *assigner, size_t place)
{
    const struct profile *profile = assigner->profile;
    uint8_t *known = &assigner->turns_attention[assigner->sequence.symbols[place]];
    if (!*known) {
        row_id kernel = profile->task->kernel[assigner->sequence.tasks[place]];
        struct text_span type = span_of(text_of(profile, type_or_name(profile, kernel)));
        *known = 1 + (assigner->sequence.duties[place] == DUTY_BACKWARD &&
                      has_any_word(type, "attention attn fmha flash_bwd_dq softmax") && !has_any_word(type, "log"));
    }
    return *known > 1;
}

static void extend(struct series *series, size_t place, bool is_anchor)
{
    if (is_anchor)
        series->anchors[series->anchor_count++] = (row_id)series->count;
    series->places[series->count++] = (row_id)place;
}

static void number_layers(struct assigner *assigner, const struct series *series, size_t layers, bool counts_down)
{
    const uint32_t *symbols = assigner->sequence.symbols;
    const row_id *places = series->places, *anchors = series->anchors;
    size_t lead = 0, length = anchors[1] - anchors[0];
    while (lead < MIN(anchors[0], length - 1) &&
           symbols[places[anchors[0] - lead - 1]] == symbols[places[anchors[1] - lead - 1]])
        lead++;
    for (size_t i = 0; i < series->anchor_count; i++) {
        bool is_last = (i + 1) % layers == 0 || i + 1 == series->anchor_count;
        size_t first = anchors[i] - MIN(lead, anchors[i]);
        size_t end = is_last ? first + (i ? anchors[i] - anchors[i - 1] : length) : anchors[i + 1] - lead;
        for (size_t at = first; at < MIN(end, series->count); at++)
            assigner->profile->task_layer->layer[assigner->sequence.tasks[places[at]]] =
                (int64_t)(counts_down ? layers - 1 - i % layers : i % layers);
    }
}

/* What is computed again serves the backward work that follows it. */
static void assign_recomputation(struct assigner *assigner, struct places step)
{
    const struct profile *profile = assigner->profile;
    int64_t layer = NO_INTEGER;
    for (size_t place = step.end; place-- > step.first;) {
        row_id task = assigner->sequence.tasks[place];
        if (profile->task_origin->phase[task] == PHASE_RECOMPUTATION)
            profile->task_layer->layer[task] = layer;
        else
            layer = profile->task_layer->layer[task];
    }
}

static void assign_step(struct assigner *assigner, struct places step)
{
    const struct kernel_sequence *sequence = &assigner->sequence;
    struct series *forward = &assigner->forward, *backward = &assigner->backward;
    size_t layers = 0, first_pass_end = first_pass_of(sequence, step).end;
    forward->count = forward->anchor_count = backward->count = backward->anchor_count = 0;
    for (size_t place = step.first; place < step.end; place++) {
        unsigned phase = assigner->profile->task_origin->phase[sequence->tasks[place]];
        if (phase == PHASE_FORWARD)
            extend(forward, place, sequence->duties[place] == DUTY_ATTENTION);
        else if (phase == PHASE_BACKWARD)
            extend(backward, place, is_backward_anchor(assigner, place));
        layers = place < first_pass_end ? forward->anchor_count : layers;
    }
    if (layers < 2)
        return;
    bool has_whole_passes = backward->anchor_count && backward->anchor_count % layers == 0;
    /* More forward anchors than backward ones are recomputation that was not told apart, in an order of its own. */
    if (forward->anchor_count % layers || (has_whole_passes && forward->anchor_count > backward->anchor_count))
        forward->anchor_count = layers;
    number_layers(assigner, forward, layers, false);
    if (has_whole_passes)
        number_layers(assigner, backward, layers, true);
    assign_recomputation(assigner, step);
}

/* A model without attention has only the layers that link/step_contents.c finds in the first pass. */
static void assign_by_periods(struct assigner *assigner, int64_t shift)
{
    const struct step_layer_table *layers = assigner->profile->step_layer;
    const struct kernel_sequence *sequence = &assigner->sequence;
    size_t place = 0;
    for (row_id row = 0, number = 0; row < layers->count; row++) {
        number = row && layers->step[row] == layers->step[row - 1] ? number + 1 : 0;
        for (; place < sequence->count && start_at(sequence, place) + shift < layers->end[row]; place++)
            if (start_at(sequence, place) + shift >= layers->start[row])
                assigner->profile->task_layer->layer[sequence->tasks[place]] = number;
    }
}

static void assign_by_anchors(struct assigner *assigner, int64_t shift)
{
    const struct step_extent_table *extents = assigner->profile->step_extent;
    const struct kernel_sequence *sequence = &assigner->sequence;
    struct places step = {0, extents->count ? 0 : sequence->count};
    if (!extents->count)
        assign_step(assigner, step);
    for (row_id row = 0; row < extents->count; row++) {
        while (!row && step.end < sequence->count && start_at(sequence, step.end) < extents->start[0])
            step.end++;
        step.first = step.end;
        while (step.end < sequence->count && start_at(sequence, step.end) + shift < extents->finish[row])
            step.end++;
        assign_step(assigner, step);
    }
}

void kernels_task_layers(struct profile *profile)
{
    table_resize(&profile->task_layer->any, profile->task->count);
    if (assign_by_modules(profile))
        return;
    struct memory *memory = profile->memory;
    struct assigner assigner = {profile, .sequence = kernel_sequence_of(profile)};
    size_t count = assigner.sequence.count;
    row_id *room = ALLOCATE(memory, row_id, 4 * count);
    assigner.turns_attention = ALLOCATE(memory, uint8_t, assigner.sequence.symbol_count);
    assigner.forward = (struct series){room, .anchors = room + count};
    assigner.backward = (struct series){room + 2 * count, .anchors = room + 3 * count};
    (assigner.sequence.on_duty[DUTY_ATTENTION] ? assign_by_anchors : assign_by_periods)(
        &assigner, shift_of_device(profile, assigner.sequence.device).shift);
    memory_free(memory, room);
    memory_free(memory, assigner.turns_attention);
    kernel_sequence_free(&assigner.sequence);
}
