/* npuanalyse kernels: where the device's time goes, and how well it is used. */
#include "analyse/base/json.h"
#include "analyse/cli/commands.h"
#include "analyse/cli/verb.h"
#include "analyse/engine/selection.h"
#include "analyse/kernels/sums.h"
#include "analyse/model/accounts.h"
#include "analyse/model/sort.h"
#include "export/json/kernels_json.h"
#include "export/terminal/kernels_text.h"

static const char HELP[] =
    "Usage: npuanalyse kernels INPUT [options]\n"
    "Sums the kernels, without collectives, and gives their FLOPs and bytes against the chip's roofs, their busiest\n"
    "pipe, their cores and what bounds them. It writes no file.\n\n"
    "  --by type|name|shape|module|phase|layer\n"
    "                     what the kernels of a row have in common (default: type)\n"
    "  --top 20           the rows on the terminal; --json has all\n" PEAK_HELP COMMON_HELP;

#define LISTED_TABLES SUMMED_TABLES "selection utilisation"

struct kernel_list {
    struct verb_input input;
    enum grouping grouping;
    uint64_t top;
    json_t *devices, *rows;
    size_t kernelless; /* captures */
};

static void take_kernels(void *context, const struct capture *capture, const struct profile *profile)
{
    (void)capture;
    struct kernel_list *listing = context;
    struct sum_request request = {.takes_all = true};
    request.most_rows[listing->grouping] = SIZE_MAX;
    size_t listed = json_array_size(listing->devices);
    for (row_id account = 0; account < profile->account->count; account++) {
        struct profile view = account_view(profile, account);
        struct table *uses = table_create(profile->memory, &TABLE_SCHEMAS[TABLE_kernel_use]);
        sum_kernels(&view, &request, (struct kernel_use_table *)uses);
        if (uses->count && view.roof->count)
            list_kernels(&view, (struct kernel_use_table *)uses, json_array_size(listing->input.captures),
                         listing->devices, listing->rows);
        table_destroy(uses);
        account_view_free(&view, profile);
    }
    listing->kernelless += json_array_size(listing->devices) == listed && !has_trait(profile, TRAIT_SERVER);
}

static const char *note_on(const struct kernel_list *listing)
{
    if (!json_array_size(listing->rows))
        return "This data shows no kernels.";
    return listing->kernelless
               ? memory_printf(listing->input.memory, "Captures that show no kernels, and are left out: %zu.",
                               listing->kernelless)
               : NULL;
}

static json_t *longest_first(struct memory *memory, const json_t *rows)
{
    size_t count = json_array_size(rows);
    struct sort_item *order = ALLOCATE(memory, struct sort_item, count);
    for (row_id row = 0; row < count; row++)
        order[row] = (struct sort_item){~real_key(json_real_at(json_array_get(rows, row), "total_ms", 0)), row};
    sort_items(memory, order, count);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, json_array_get(rows, order[i].row));
    memory_free(memory, order);
    return sorted;
}

static int answer(struct kernel_list *listing, bool as_json, struct error *error)
{
    struct verb_input *input = &listing->input;
    struct visit visit = {.kept_tables = listing->grouping == BY_LAYER ? LISTED_TABLES " task_layer" : LISTED_TABLES,
                          .look = take_kernels,
                          .context = listing};
    for (size_t i = 0; i < input->runs.count; i++)
        if (!verb_input_visit(input, &input->runs.items[i], &visit, error))
            return EXIT_FAILED;
    if (input->failed == input->visited) {
        error_set(error, "no capture in %s can be read", input->settings.folder);
        return EXIT_FAILED;
    }
    if (!json_array_size(listing->rows) && *input->settings.selection_text) {
        error_set(error, "no kernel in %s is in %s", input->settings.folder, selection_name(&input->settings));
        return EXIT_FAILED;
    }
    json_t *result = json_pack("{si ss so sO ss? sO}", "schema", 1, "by", GROUPINGS[listing->grouping].name, "rows",
                               longest_first(input->memory, listing->rows), "devices", listing->devices, "note",
                               note_on(listing), "captures", input->captures);
    if (as_json) {
        json_dumpf(result, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        fputc('\n', stdout);
    } else {
        print_kernel_table(input->memory, stdout, result, (size_t)MIN(listing->top, UINT32_MAX));
    }
    json_decref(result);
    return input->failed || input->damaged ? EXIT_PARTIAL : EXIT_COMPLETE;
}

static bool choose_rows(struct kernel_list *listing, const char *by, const char *top, struct error *error)
{
    listing->grouping = enumerator_value(GROUPINGS, by, GROUPING_COUNT);
    if (listing->grouping == GROUPING_COUNT)
        return error_set(error, "--by takes type, name, shape, module, phase or layer, not \"%s\"", by);
    return (parse_unsigned(top, strlen(top), &listing->top) && listing->top) ||
           error_set(error, "--top takes a number of rows, not \"%s\"", top);
}

int run_kernels(struct memory *memory, int count, char *const *words)
{
    struct common_options common = {0};
    const char *by = "type", *top = "20";
    const struct option_row options[] = {
        {"by", .value = &by}, {"top", .value = &top}, PEAK_OPTIONS(common), COMMON_OPTIONS(common), {0}};
    struct operands operands = {0};
    struct error error;
    if (!parse_arguments(count, words, options, 1, &operands, &error))
        return usage_error(memory, "kernels", &error);
    if (common.help) {
        fputs(HELP, stdout);
        return EXIT_COMPLETE;
    }
    struct kernel_list listing = {.devices = json_array(), .rows = json_array()};
    int status = EXIT_FAILED;
    if (!verb_input_configure(&listing.input, memory, &common, operands.items[0], &error) ||
        !choose_rows(&listing, by, top, &error))
        status = usage_error(memory, "kernels", &error);
    else if (verb_input_find(&listing.input, &error))
        status = answer(&listing, common.json, &error);
    verb_input_close(&listing.input);
    json_decref(listing.devices);
    json_decref(listing.rows);
    return status == EXIT_FAILED ? failure(memory, error.text) : status;
}
