#include "export/core/output.h"

static size_t one_step(const struct output *output)
{
    (void)output;
    return 1;
}

static void declare_listed(const struct output *output, size_t step, unsigned traits, struct table_set *reads)
{
    (void)step;
    (void)traits;
    table_set_add(reads, output->reads);
}

static bool call_function(struct export *export, size_t step, struct error *error)
{
    (void)step;
    return export->output->function(export->profile, &export->sink, error);
}

const struct writer FUNCTION_WRITER = {one_step, declare_listed, call_function, .release = NULL};
