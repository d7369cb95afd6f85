/* Prints the reference part of docs/outputs.md from the list of outputs and their views. */
#include "analyse/base/buffer.h"
#include "analyse/engine/catalogue.h"
#include "docs/generate/sections.h"
#include "docs/generate/wording.h"
#include "schemas/views.h"

#include <stdio.h>

/* Neighbours with one condition share it: "`a`; *not at Level0:* `b`, `c`". */
static const char *arguments_text(struct memory *memory, const struct cell *cells)
{
    struct buffer list = {.memory = memory};
    const char *previous = "";
    for (const struct cell *cell = cells; cell && cell->name; cell++) {
        const char *only = condition_text(memory, cell->only);
        bool is_new = !text_equal(only, previous);
        buffer_add_text(&list, !list.length ? "" : is_new ? "; " : ", ");
        if (is_new)
            buffer_add_text(&list, memory_printf(memory, "*%s:* ", *only ? only : "always"));
        buffer_add_text(&list, memory_printf(memory, "`%s`", cell->name));
        if (cell->note)
            buffer_add_text(&list, memory_printf(memory, " (%s)", cell->note));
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

static bool repeats_views(const struct output *output)
{
    for (const struct output *earlier = OUTPUTS; earlier < output; earlier++)
        if (earlier->views == output->views)
            return true;
    return false;
}

static void print_columns(struct memory *memory)
{
    struct sections sections = {.memory = memory};
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (output->writer == &CSV_WRITER)
            sections_add_csv(&sections, "CSV files", main_name(memory, output), output->views);
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (output->writer == &DB_WRITER && !repeats_views(output))
            sections_add_database(&sections, main_name(memory, output), output->views);
    sections_add_csv(&sections, "Cluster CSV files", "`cluster_step_trace_time.csv`", CLUSTER_STEPS_CSV);
    sections_add_database(&sections, "`cluster_analysis.db`", CLUSTER_DB_VIEWS);
    sections_print(&sections);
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
                                           arguments_text(memory, event->arguments)));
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

int main(void)
{
    struct memory *memory = memory_create(NULL);
    print_files(memory);
    print_columns(memory);
    for (const struct output *output = OUTPUTS; output < OUTPUTS + OUTPUT_COUNT; output++)
        if (output->writer == &TRACE_WRITER && !repeats_views(output))
            print_trace(memory, output);
    putchar('\n');
    memory_destroy(memory);
    return fflush(stdout) != 0;
}
