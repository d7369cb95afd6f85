/* Prints the reference part of docs/outputs.md from the list of outputs and their views. */
#include "analyse/base/buffer.h"
#include "analyse/engine/catalogue.h"
#include "schemas/view.h"

#include <stdio.h>

static const struct {
    unsigned trait;
    const char *with, *without;
} PHRASES[] = {
    {TRAIT_MSPROF_LAYOUT, "bare PROF folders", "not bare PROF folders"},
    {TRAIT_CANN, "with CANN data", "without CANN data"},
    {TRAIT_FRAMEWORK, "with torch_npu's records", "without torch_npu's records"},
    {TRAIT_CANN_LEVEL0, "at CANN level 0", "not at CANN level 0"},
    {TRAIT_TORCH_LEVEL0, "at Level0", "not at Level0"},
    {TRAIT_LEVEL_NONE, "at Level_none", "not at Level_none"},
    {TRAIT_CONTEXTS, "chips with mix kernels", "chips without mix kernels"},
    {TRAIT_SELECTION, "with `--steps` or `--time`", "without `--steps` and `--time`"},
    {TRAIT_COLLECTED, "from npucollect", "not from npucollect"},
    {TRAIT_MSPTI, "from mspti", "not from mspti"},
    {TRAIT_KINETO, "from PyTorch's own trace", "not from PyTorch's own trace"},
    {TRAIT_DEVICE, "with NPU activity", "without NPU activity"},
};

static void add_item(struct buffer *list, const char *item)
{
    buffer_add_text(list, list->length ? ", " : "");
    buffer_add_text(list, item);
}

static const char *condition_text(struct memory *memory, struct condition condition)
{
    struct buffer list = {.memory = memory};
    unsigned unnamed = condition.when | condition.unless;
    for (size_t i = 0; i < COUNT_OF(PHRASES); i++) {
        if (unnamed & PHRASES[i].trait)
            add_item(&list, condition.when & PHRASES[i].trait ? PHRASES[i].with : PHRASES[i].without);
        unnamed &= ~PHRASES[i].trait;
    }
    if (unnamed)
        add_item(&list, "some captures");
    return buffer_text(&list);
}

/* Neighbours with one condition share it: "`a`; *not at Level0:* `b`, `c`". */
static const char *cells_text(struct memory *memory, const struct cell *cells)
{
    struct buffer list = {.memory = memory};
    const char *previous = "";
    for (const struct cell *cell = cells; cell && cell->name; cell++) {
        const char *only = cell->only_if_filled ? "if filled" : condition_text(memory, cell->only);
        bool is_new = !text_equal(only, previous);
        buffer_add_text(&list, !list.length ? "" : is_new ? "; " : ", ");
        if (is_new)
            buffer_add_text(&list, memory_printf(memory, "*%s:* ", *only ? only : "always"));
        buffer_add_text(&list, cell->format == AS_METRICS ? "one for each PMU metric"
                                                          : memory_printf(memory, "`%s`", cell->name));
        previous = only;
    }
    return buffer_text(&list);
}

static const char *file_text(struct memory *memory, const char *pattern)
{
    if (!pattern)
        return "";
    struct buffer name = {.memory = memory};
    for (const char *at = pattern; *at; at++) {
        if (*at == '%')
            buffer_add_text(&name, *++at == 'r' ? "[_RANK]" : "TIME");
        else
            buffer_add(&name, at, 1);
    }
    return memory_printf(memory, "`%s`", buffer_text(&name));
}

static const char *main_name(struct memory *memory, const struct output *output)
{
    const char *pattern = output->file ? output->file : output->bare_file, *slash = strrchr(pattern, '/');
    return file_text(memory, slash ? slash + 1 : pattern);
}

/* Several views may give the same line, one for each source of their rows. */
static void add_line_once(struct buffer *lines, const char *line)
{
    if (!strstr(buffer_text(lines), line))
        buffer_add_text(lines, line);
}

static void print_files(struct memory *memory)
{
    puts(
        "\n## Files\n\n| `--only` | In `ASCEND_PROFILER_OUTPUT/` | In a bare `PROF_*` folder | `--export db` | Only |\n"
        "|---|---|---|---|---|");
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        printf("| %s | %s | %s | %s | %s |\n", output->key, file_text(memory, output->file),
               file_text(memory, output->bare_file), output->with_databases ? "yes" : "",
               condition_text(memory, output->only));
}

static void print_csv_files(struct memory *memory)
{
    puts("\n## CSV columns\n\n| File | Columns |\n|---|---|");
    struct buffer lines = {.memory = memory};
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        const struct csv_view *views = output->views;
        if (output->writer == &CSV_WRITER)
            add_line_once(&lines, memory_printf(memory, "| %s | %s |\n", main_name(memory, output),
                                                cells_text(memory, views->cells)));
    }
    fputs(buffer_text(&lines), stdout);
}

static void print_database(struct memory *memory, const struct output *output)
{
    printf("\n## Tables of %s\n\n| Table | Columns |\n|---|---|\n", main_name(memory, output));
    for (const struct db_view *view = output->views; view->name; view++) {
        const struct db_view *first = output->views;
        while (!text_equal(first->name, view->name))
            first++;
        if (first == view)
            printf("| %s | %s |\n", view->name,
                   view->enumeration ? "`id`, `name`: fixed rows" : cells_text(memory, view->cells));
    }
}

/* Constant text as it is, and the column that a value ends in as a placeholder. */
static const char *label_text(struct memory *memory, const struct cell *cell)
{
    if (!cell->value)
        return "";
    const char *prefix = cell->prefix ? cell->prefix : "", *dot = strrchr(cell->value, '.');
    if (cell->value[0] == '=')
        return memory_printf(memory, "%s%s", prefix, cell->value + 1);
    return memory_printf(memory, "%s{%s}", prefix, cell->names ? "name" : dot ? dot + 1 : cell->value);
}

static const char *phase_text(char phase)
{
    return phase == 'X' ? "slice" : phase == 'C' ? "counter" : phase == 's' || phase == 'f' ? "arrow" : "instant";
}

static const char *process_text(const struct lane *lane)
{
    return !lane->process ? "(unnamed)" : lane->process[0] == '$' ? "(the profiled process)" : lane->process;
}

static void add_events(struct buffer *lines, const struct trace_view *view)
{
    struct memory *memory = lines->memory;
    for (const struct event *event = view->events; event < view->events + COUNT_OF(view->events) && event->phase;
         event++)
        add_line_once(lines, memory_printf(memory, "| %s | %s | %s | %s | %s | %s |\n", process_text(&view->lane),
                                           label_text(memory, &view->lane.thread_name), phase_text(event->phase),
                                           label_text(memory, &event->name), event->category ? event->category : "",
                                           cells_text(memory, event->arguments)));
}

static void print_trace(struct memory *memory, const struct output *output)
{
    printf(
        "\n## Lanes of %s\n\n| Process | Thread | Event | Name | Category | Arguments |\n|---|---|---|---|---|---|\n",
        main_name(memory, output));
    struct buffer lines = {.memory = memory};
    for (const struct trace_view *first = output->views; first->rows.table; first++)
        for (const struct trace_view *view = first; view->rows.table; view++)
            if (text_equal(process_text(&view->lane), process_text(&first->lane)))
                add_events(&lines, view);
    fputs(buffer_text(&lines), stdout);
}

static bool repeats_views(const struct output *output)
{
    for (const struct output *earlier = OUTPUTS; earlier < output; earlier++)
        if (earlier->views == output->views)
            return true;
    return false;
}

static void add_notes(struct buffer *lines, const char *place, const struct cell *cells)
{
    for (const struct cell *cell = cells; cell && cell->name; cell++)
        if (cell->note)
            add_line_once(lines, memory_printf(lines->memory, "| %s | `%s` | %s |\n", place, cell->name, cell->note));
}

static void print_notes(struct memory *memory)
{
    puts("\n## Units and definitions\n\nThese are the vendor's conventions, where a column's name does not tell "
         "them.\n\n"
         "| File, table or lane | Column | Meaning |\n|---|---|---|");
    struct buffer lines = {.memory = memory};
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        if (output->writer == &CSV_WRITER)
            add_notes(&lines, main_name(memory, output), ((const struct csv_view *)output->views)->cells);
        for (const struct db_view *view = output->views; output->writer == &DB_WRITER && view->name; view++)
            add_notes(&lines, view->name, view->cells);
        for (const struct trace_view *view = output->views; output->writer == &TRACE_WRITER && view->rows.table; view++)
            for (size_t i = 0; i < COUNT_OF(view->events); i++)
                add_notes(&lines, memory_printf(memory, "%s lane", process_text(&view->lane)),
                          view->events[i].arguments);
    }
    fputs(buffer_text(&lines), stdout);
}

int main(void)
{
    struct memory *memory = memory_create(NULL);
    print_files(memory);
    print_csv_files(memory);
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++) {
        if (output->writer == &DB_WRITER && !repeats_views(output))
            print_database(memory, output);
        if (output->writer == &TRACE_WRITER && !repeats_views(output))
            print_trace(memory, output);
    }
    print_notes(memory);
    putchar('\n');
    memory_destroy(memory);
    return fflush(stdout) != 0;
}
