#include "export/terminal/memory_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/files.h"
#include "analyse/base/json.h"
#include "analyse/model/memory_words.h"
#include "export/terminal/figures.h"
#include "export/terminal/findings_text.h"
#include "schemas/memory_use.h"

#include <inttypes.h>

#define LISTED_RANKS 16
#define LISTED_SHARES 6
#define LISTED_LEAKS 5
#define CURVE_WIDTH 50
/* Less than one part in so many gets no row or curve of its own. */
#define LEAST_SHARE 1000

struct page {
    struct memory *memory;
    FILE *out;
    const json_t *rank;
};

#define TEXT(...) memory_printf(page->memory, __VA_ARGS__)
#define BYTES(bytes) word_bytes(page->memory, bytes)

/* Negative if it is not known. */
static int64_t figure(const json_t *object, const char *key)
{
    return json_integer_at(object, key, -1);
}

static int64_t leaked_bytes(const json_t *rank)
{
    const json_t *leaks = json_object_get(rank, "leaks");
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(leaks); i++)
        sum += MIN(figure(json_array_get(leaks, i), "bytes_per_step"), INT64_MAX / 2 - sum);
    return sum;
}

static const json_t *shares_of(const json_t *rank, enum share_kind kind)
{
    return json_object_get(json_object_get(rank, "by"), SHARE_KINDS[kind].name);
}

static void print_mib(FILE *out, int64_t bytes)
{
    if (bytes < 0)
        fprintf(out, "%12s", "-");
    else
        fprintf(out, " %11.*f", bytes && bytes < (int64_t)MIB ? 3 : 1, (double)bytes / MIB);
}

static void print_row(const struct page *page, int64_t bytes, int64_t whole, const char *name)
{
    struct buffer shown = {.memory = page->memory};
    escape_terminal(&shown, name);
    print_mib(page->out, bytes);
    fprintf(page->out, " %4.0f%%  %s\n", whole > 0 ? 100 * (double)bytes / (double)whole : 0, buffer_text(&shown));
    buffer_free(&shown);
}

static void print_shares(const struct page *page, enum share_kind kind, int64_t whole, const char *indent)
{
    const json_t *shares = shares_of(page->rank, kind);
    size_t count = json_array_size(shares);
    size_t listed = kind == SHARE_CATEGORY || count <= LISTED_SHARES + 1 ? count : LISTED_SHARES;
    while (kind != SHARE_CATEGORY && listed &&
           figure(json_array_get(shares, listed - 1), "bytes") < whole / LEAST_SHARE)
        listed--;
    int64_t rest = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = json_text_at(json_array_get(shares, i), "name");
        int64_t bytes = figure(json_array_get(shares, i), "bytes");
        if (i < listed)
            print_row(page, bytes, whole, TEXT("%s%s", indent, kind == SHARE_LINE ? path_name(name) : name));
        else
            rest += bytes;
        if (kind == SHARE_CATEGORY && text_equal(name, MEMORY_CATEGORIES[HELD_OLDER].name))
            print_shares(page, SHARE_OLDER, whole, "  ");
    }
    if (listed && rest >= (int64_t)KIB)
        print_row(page, rest, whole, TEXT("%sall others", indent));
}

static bool is_known_at_peak(const json_t *rank, const char *key)
{
    const json_t *holders = json_object_get(rank, "at_peak");
    for (size_t i = 0; i < json_array_size(holders); i++)
        if (*json_text_at(json_array_get(holders, i), key))
            return true;
    return false;
}

static void print_groupings(const struct page *page)
{
    for (enum share_kind kind = SHARE_CATEGORY; kind <= SHARE_MODULE; kind++) {
        if (figure(page->rank, "older_bytes") < 0 || !is_known_at_peak(page->rank, SHARE_KINDS[kind].name))
            continue;
        fprintf(page->out, "\n%12s %5s  at the peak, by %s\n", "MiB", "", SHARE_KINDS[kind].name);
        print_shares(page, kind, figure(page->rank, "peak_bytes"), "");
    }
}

/* The parts have their peaks at different moments, so the rest is shown only where one is left. */
static void print_process(const struct page *page)
{
    int64_t reserved = figure(page->rank, "reserved_bytes"), workspace = figure(page->rank, "workspace_bytes");
    int64_t cann = figure(page->rank, "cann_bytes"), process = figure(page->rank, "process_bytes");
    int64_t parts = MAX(reserved, 0) + MAX(workspace, 0) + MAX(cann, 0), whole = MAX(process, parts);
    if (workspace < 0 && cann < 0 && process < 0)
        return;
    fprintf(page->out, "\n%12s %5s  the most that the process held on the device\n", "MiB", "");
    if (reserved >= 0)
        print_row(page, reserved, whole, "reserved by the framework");
    if (workspace >= 0)
        print_row(page, workspace, whole, "reserved for workspaces");
    if (cann >= 0)
        print_row(page, cann, whole, "CANN's own");
    print_shares(page, SHARE_CANN, whole, "  ");
    if (process > parts)
        print_row(page, process - parts, whole, parts ? "the rest of the process" : "the whole process");
}

static void print_curve(const struct page *page, const char *key, const char *name)
{
    static const char *const BARS[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const json_t *values = json_object_get(json_object_get(page->rank, "over_time"), key);
    int64_t columns[CURVE_WIDTH] = {0}, least = INT64_MAX, most = 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        int64_t bytes = json_integer_value(json_array_get(values, i));
        size_t column = i * CURVE_WIDTH / json_array_size(values);
        columns[column] = MAX(columns[column], bytes);
        least = MIN(least, bytes);
        most = MAX(most, bytes);
    }
    if (most <= MAX(figure(page->rank, "peak_bytes"), 0) / LEAST_SHARE)
        return;
    print_mib(page->out, least);
    print_mib(page->out, most);
    fputs("  ", page->out);
    for (size_t column = 0; column < CURVE_WIDTH; column++) {
        /* A change of less than a hundredth is drawn as none. */
        double share = most - least > most / 100 ? (double)(columns[column] - least) / (double)(most - least) : 1;
        fputs(BARS[columns[column] ? 1 + (size_t)(share * 7 + 0.5) : 0], page->out);
    }
    fprintf(page->out, "  %s\n", name);
}

static void print_curves(const struct page *page)
{
    static const char *const KEYS[MEMORY_CATEGORY_COUNT] = {
        "older", "parameters", "optimizer_state", "gradients", "activations", "temporaries", "other"};
    fprintf(page->out, "\n%12s%12s  over time, from the least to the most\n", "least MiB", "most MiB");
    print_curve(page, "allocated", "allocated");
    for (size_t category = 0; figure(page->rank, "older_bytes") >= 0 && category < MEMORY_CATEGORY_COUNT; category++)
        print_curve(page, KEYS[category], TEXT("  %s", category ? MEMORY_CATEGORIES[category].name : "older"));
    print_curve(page, "reserved", "reserved");
    print_curve(page, "cann", "CANN's own");
    print_curve(page, "process", "the process");
}

static const char *name_rank(const struct page *page, const json_t *rank)
{
    int64_t number = figure(rank, "rank"), device = figure(rank, "device");
    const char *where = device < 0 ? "the host" : TEXT("device %" PRId64, device);
    return number < 0 ? where : TEXT("rank %" PRId64 " (%s)", number, where);
}

static const char *word_moment(const struct page *page, const json_t *peak)
{
    const char *phase = json_text_at(peak, "phase"), *operator= json_text_at(peak, "operator");
    const char *step =
        figure(peak, "step") < 0 ? "" : TEXT(" %s step %" PRId64, *phase ? "of" : "in", figure(peak, "step"));
    bool is_pass = text_equal(phase, "forward") || text_equal(phase, "backward");
    bool is_estimate = text_equal(json_text_at(page->rank, "categories_from"), "names");
    return TEXT(
        "%s%s%s", *phase ? TEXT(" in %sthe %s%s", is_estimate ? "what seems " : "", phase, is_pass ? " pass" : "") : "",
        step, *operator? TEXT(", reached by %s", word_site(page->memory, operator, json_text_at(peak, "line"))) : "");
}

static void print_headline(const struct page *page)
{
    const json_t *rank = page->rank, *peak = json_object_get(rank, "peak");
    int64_t bytes = figure(rank, "peak_bytes"), older = figure(rank, "older_bytes");
    int64_t reserved = figure(peak, "reserved_bytes");
    if (bytes < 0) {
        print_wrapped(page->memory, page->out, "",
                      TEXT("No framework's allocations are recorded on %s, only what CANN and the process held.",
                           name_rank(page, rank)));
        return;
    }
    print_wrapped(page->memory, page->out, "",
                  TEXT("On %s, the peak is %s allocated%s.%s%s", name_rank(page, rank), BYTES(bytes),
                       word_moment(page, peak),
                       older > 0 ? TEXT(" %s of it is older than the capture.", BYTES(older)) : "",
                       reserved > bytes ? TEXT(" The allocator had reserved %s then, so %s was cached or fragmented.",
                                               BYTES(reserved), BYTES(reserved - bytes))
                                        : ""));
}

static void print_leaks(const struct page *page)
{
    const json_t *leaks = json_object_get(page->rank, "leaks");
    int64_t steps = figure(page->rank, "steps");
    size_t count = json_array_size(leaks);
    for (size_t i = 0; i < MIN(count, LISTED_LEAKS); i++) {
        const json_t *leak = json_array_get(leaks, i);
        const char *module = json_text_at(leak, "module");
        print_wrapped(page->memory, page->out, "Leak: ",
                      TEXT("%s a step (%" PRId64 " bytes) from %s%s%s, in %" PRId64 " of %" PRId64 " steps.",
                           BYTES(figure(leak, "bytes_per_step")), figure(leak, "bytes_per_step"),
                           word_site(page->memory, json_text_at(leak, "operator"), json_text_at(leak, "line")),
                           *module ? ", for " : "", path_name(module), figure(leak, "steps"), steps));
    }
    if (count > LISTED_LEAKS)
        fprintf(page->out, "   --json has %zu more. All make %s a step.\n", count - LISTED_LEAKS,
                BYTES(leaked_bytes(page->rank)));
    if (!count && text_equal(json_text_at(page->rank, "leak_search"), LEAK_CHECKS[LEAKS_SOUGHT].name))
        fprintf(page->out, "No leak shows in %" PRId64 " steps.\n", steps);
}

static void print_limits(const struct page *page)
{
    const json_t *rank = page->rank;
    bool lacks_steps = text_equal(json_text_at(rank, "leak_search"), LEAK_CHECKS[LEAKS_NEED_STEPS].name);
    bool has_found_steps = json_is_true(json_object_get(rank, "steps_found"));
    bool has_blocks = figure(rank, "older_bytes") >= 0;
    bool has_operators = text_equal(json_text_at(rank, "categories_from"), "operators");
    const struct {
        bool holds;
        const char *text;
    } limits[] = {
        {figure(rank, "peak_bytes") < 0, " Profile with profile_memory=True to see what holds the memory."},
        {figure(rank, "peak_bytes") >= 0 && !has_blocks, " Only totals are recorded. What holds them, and what leaks, "
                                                         "takes the framework's rows of operator_memory.csv."},
        {lacks_steps, " It takes three or more steps to show a leak."},
        {lacks_steps && !figure(rank, "steps"), " No whole one is marked, and the allocations show none."},
        {lacks_steps && has_found_steps && figure(rank, "steps") >= LEAK_STEPS,
         " What repeats here may be the layers of one step; the profiler's step() would settle that."},
        {!lacks_steps && has_found_steps, " The steps were found in the repetition of the allocations."},
        {has_blocks && !has_operators,
         " Without operators there are no lines or modules, and phases and categories are estimated from the blocks' "
         "names."},
        {has_operators && is_known_at_peak(rank, "operator") && !is_known_at_peak(rank, "line"),
         " Lines and modules take with_stack=True."},
        {figure(rank, "device") < 0, " On the host, PyTorch counts only tensors that were made while a profiler ran."},
    };
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        text = limits[i].holds ? TEXT("%s%s", text, limits[i].text) : text;
    if (*text)
        print_wrapped(page->memory, page->out, "Limits:", text);
}

static void print_ranks(FILE *out, const json_t *ranks)
{
    static const char *const KEYS[] = {"peak_bytes", "older_bytes", "reserved_bytes", "cann_bytes", "process_bytes"};
    size_t count = json_array_size(ranks);
    fprintf(out, "\n%6s%8s%12s%12s%12s%12s%12s%13s\n", "rank", "device", "peak MiB", "older", "reserved", "CANN",
            "process", "leak a step");
    for (size_t i = 0; i < MIN(count, LISTED_RANKS); i++) {
        const json_t *rank = json_array_get(ranks, i);
        print_figure(out, 6, 0, rank, "rank");
        print_figure(out, 8, 0, rank, "device");
        for (size_t key = 0; key < COUNT_OF(KEYS); key++)
            print_mib(out, figure(rank, KEYS[key]));
        fputc(' ', out);
        print_mib(out, text_equal(json_text_at(rank, "leak_search"), LEAK_CHECKS[LEAKS_SOUGHT].name)
                           ? leaked_bytes(rank)
                           : -1);
        fputc('\n', out);
    }
    if (count > LISTED_RANKS)
        fprintf(out, "  and %zu more, which --ranks chooses and --json lists\n", count - LISTED_RANKS);
}

void print_memory(struct memory *memory, FILE *out, const json_t *answer)
{
    const json_t *ranks = json_object_get(answer, "ranks");
    struct page page = {memory, out, json_array_get(ranks, 0)};
    if (!page.rank) {
        print_wrapped(memory, out, "", json_text_at(answer, "note"));
        return;
    }
    for (size_t i = 1; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        if (leaked_bytes(rank) != leaked_bytes(page.rank)
                ? leaked_bytes(rank) > leaked_bytes(page.rank)
                : figure(rank, "peak_bytes") > figure(page.rank, "peak_bytes"))
            page.rank = rank;
    }
    print_headline(&page);
    print_leaks(&page);
    print_limits(&page);
    if (json_array_size(ranks) > 1)
        print_ranks(out, ranks);
    print_groupings(&page);
    print_process(&page);
    print_curves(&page);
}
