#include "export/terminal/steps_text.h"

#include "analyse/base/json.h"
#include "export/terminal/figures.h"
#include "schemas/codes.h"

#include <inttypes.h>

#define MOST_STEPS_SHOWN 20
#define LAYERS_IN_A_LINE 8

static const char *describe_source(const char *source)
{
    static const char *const WORDS[] = {[STEP_SOURCE_MARK] = "that the profiler marked",
                                        [STEP_SOURCE_COLLECTOR] = "that the program marked for npucollect",
                                        [STEP_SOURCE_GRAPH] = "by the marks of a compiled graph",
                                        [STEP_SOURCE_SERVICE] = "by the server's records of its batches",
                                        [STEP_SOURCE_REPETITION] = "found in the repetition of the kernels"};
    size_t i = 0;
    while (i + 1 < COUNT_OF(WORDS) && !text_equal(STEP_SOURCES[i].name, source))
        i++;
    return WORDS[i];
}

static void print_classes(FILE *out, const json_t *classes)
{
    fprintf(out, "\n%6s  %-8s%8s%12s%12s\n", "rank", "class", "steps", "median ms", "p99 ms");
    for (size_t i = 0; i < json_array_size(classes); i++) {
        const json_t *class = json_array_get(classes, i);
        print_figure(out, 6, 0, class, "rank");
        fprintf(out, "  %-8s", json_text_at(class, "class"));
        print_figure(out, 8, 0, class, "steps");
        print_figure(out, 12, 3, class, "median_ms");
        print_figure(out, 12, 3, class, "p99_ms");
        fputc('\n', out);
    }
}

static void print_step(FILE *out, const json_t *step)
{
    const json_t *layers = json_object_get(step, "layer_ms");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(layers); i++)
        sum += json_number_value(json_array_get(layers, i));
    print_figure(out, 6, 0, step, "step");
    fprintf(out, "  %-8s", json_text_at(step, "class"));
    print_figure(out, 8, 0, step, "tokens");
    print_figure(out, 9, 0, step, "kernels");
    print_figure(out, 8, 0, step, "layers");
    print_figure(out, 12, 3, step, "total_ms");
    print_figure(out, 11, 3, step, "before_layers_ms");
    if (json_array_size(layers))
        fprintf(out, " %10.3f", sum);
    else
        fprintf(out, "%11s", "-");
    print_figure(out, 11, 3, step, "after_layers_ms");
    fputc('\n', out);
}

/* Over those of the first `count` steps that are of the class, and have as many layers as the first of them. */
static void print_layers(FILE *out, const json_t *steps, size_t count, const char *class)
{
    size_t layers = 1;
    for (size_t layer = 0; layer < layers; layer++) {
        double sum = 0;
        size_t summed = 0;
        for (size_t i = 0; i < count; i++) {
            const json_t *step = json_array_get(steps, i), *times = json_object_get(step, "layer_ms");
            if (!json_array_size(times) || !text_equal(json_text_at(step, "class"), class))
                continue;
            layers = summed ? layers : json_array_size(times);
            summed += json_array_size(times) == layers;
            sum += json_array_size(times) == layers ? json_number_value(json_array_get(times, layer)) : 0;
        }
        if (!summed)
            return;
        if (!layer)
            fprintf(out, "\nMean ms of each layer, in the forward pass of the class %s:", class);
        if (layer % LAYERS_IN_A_LINE == 0)
            fprintf(out, "\n%6zu:", layer);
        fprintf(out, " %8.3f", sum / (double)summed);
    }
    fputc('\n', out);
}

void print_steps(FILE *out, const json_t *answer)
{
    const json_t *steps = json_object_get(answer, "steps"), *classes = json_object_get(answer, "classes");
    const json_t *first = json_array_get(steps, 0);
    if (!first) {
        fprintf(out, "%s\n", json_text_at(answer, "note"));
        return;
    }
    int64_t capture = json_integer_at(first, "capture", 0), rank = json_integer_at(first, "rank", -1);
    size_t count = 0;
    while (json_integer_at(json_array_get(steps, count), "capture", -1) == capture)
        count++;
    if (count < json_array_size(steps) && rank >= 0)
        fprintf(out, "Rank %" PRId64 " has ", rank);
    else if (count < json_array_size(steps))
        fputs("The first capture has ", out);
    fprintf(out, "%zu whole step%s %s.\n", count, count == 1 ? "" : "s",
            describe_source(json_text_at(first, "source")));
    print_classes(out, classes);
    fprintf(out, "\n%6s  %-8s%8s%9s%8s%12s%11s%11s%11s\n", "step", "class", "tokens", "kernels", "layers", "total ms",
            "before", "in layers", "after");
    for (size_t i = 0; i < MIN(count, MOST_STEPS_SHOWN); i++)
        print_step(out, json_array_get(steps, i));
    if (count > MOST_STEPS_SHOWN)
        fprintf(out, "  and %zu more, which --steps chooses and --json lists\n", count - MOST_STEPS_SHOWN);
    for (size_t i = 0; json_integer_at(json_array_get(classes, i), "capture", -1) == capture; i++)
        print_layers(out, steps, count, json_text_at(json_array_get(classes, i), "class"));
}
