#include "export/page/report_charts.h"

#include "analyse/model/sort.h"

#include <inttypes.h>

enum {
    WIDTH = 920,
    MARGIN = 76, /* for the labels on the left */
    MOST_LISTED = 16,
    STRIP_HEIGHT = 22,
    HEAT_COLUMNS = 128,
    HEAT_ROWS = 24,
    HEAT_ROW_HEIGHT = 16,
    MATRIX_CELLS = 64,
    MATRIX_SIDE = 384,
    MOST_LABELS = 16,
    SHADES = 10,
    CURVE_WIDTH = 290,
    CURVE_HEIGHT = 54,
};

/* The darkest shade of the heat map stands at least this share of the step above the lightest, so noise stays pale. */
#define LEAST_HEAT_RANGE 0.2

#define F(...) markup_format(page, __VA_ARGS__)
#define N(value) markup_format(page, "%.5g", (double)(value))

const char *rank_label(struct markup *page, int64_t rank)
{
    return rank == NO_RANK ? "the process" : F("rank %" PRId64, rank);
}

const char *step_label(struct markup *page, const struct step_account_table *steps, row_id step)
{
    return steps->number[step] == NO_INTEGER ? "all" : F("%" PRId64, steps->number[step]);
}

bool is_listed(const struct diagnosis *diagnosis, size_t place)
{
    bool is_featured = false;
    for (size_t i = 0; i < diagnosis->featured_count; i++)
        is_featured |= diagnosis->featured[i] == place;
    return is_featured || diagnosis->rank_count <= MOST_LISTED;
}

static void open_picture(struct markup *page, const char *kind, double width, double height)
{
    TAG(page, "svg", "class", kind, "role", "img", "width", N(width), "viewBox", F("0 0 %g %g", width, height));
}

static void label(struct markup *page, double x, double y, const char *anchor, const char *text)
{
    LEAF(page, "text", text, "x", N(x), "y", N(y), "text-anchor", anchor);
}

struct box {
    double x, y, width, height;
};

static void draw_box(struct markup *page, struct box box, const char *style, const char *tip)
{
    TAG(page, "rect", "x", N(box.x), "y", N(box.y), "width", N(box.width), "height", N(box.height), "class", style);
    if (tip)
        LEAF(page, "title", tip, NULL);
    markup_close(page);
}

static const char *shade(struct markup *page, double share)
{
    return F("s%d", share > 0 ? (int)MIN(share * SHADES, SHADES - 1) : 0);
}

static bool has_strip(const struct diagnosis *diagnosis, size_t place)
{
    const struct profile *profile = diagnosis->ranks[place].profile;
    return is_listed(diagnosis, place) && profile->step_overview_slice->count &&
           profile->step_overview_slice->step[0] < profile->step_account->count;
}

static double strip_ms(const struct rank_means *rank)
{
    return rank->profile->step_account->total_ms[rank->profile->step_overview_slice->step[0]];
}

static int64_t strip_number(const struct rank_means *rank)
{
    return rank->profile->step_account->number[rank->profile->step_overview_slice->step[0]];
}

static const char *short_label(struct markup *page, const struct rank_means *rank)
{
    const struct account_table *account = rank->profile->account;
    if (account->devices[0] < 2)
        return rank_label(page, rank->rank);
    const char *device = F("%s %u", is_gpu(rank) ? "GPU" : "NPU", account->device[0]);
    return rank->rank == NO_RANK ? device : F("%" PRId64 ", %s", rank->rank, device);
}

static void draw_strip(struct markup *page, const struct rank_means *rank, double y, double longest, bool names_step)
{
    const struct step_overview_slice_table *slices = rank->profile->step_overview_slice;
    double width = (WIDTH - MARGIN) * strip_ms(rank) / longest / MAX(slices->count, 1);
    label(page, MARGIN - 6, y + 13, "end", short_label(page, rank));
    for (row_id first = 0, end; first < slices->count; first = end) {
        for (end = first + 1; end < slices->count && slices->part[end] == slices->part[first];)
            end++;
        draw_box(page, (struct box){MARGIN + first * width, y, (end - first) * width, STRIP_HEIGHT - 4},
                 F("p%u", slices->part[first]), NULL);
    }
    if (names_step)
        LEAF(page, "text", F("step %s", step_label(page, rank->profile->step_account, slices->step[0])), "x",
             N(MARGIN + 4), "y", N(y + 13), "stroke", "#fff", "stroke-width", "3", "paint-order", "stroke");
}

void chart_strips(struct markup *page, const struct diagnosis *diagnosis)
{
    const struct rank_means *first = NULL;
    double longest = 0, height = 0;
    bool steps_differ = false;
    for (size_t i = 0; i < diagnosis->rank_count; i++) {
        if (!has_strip(diagnosis, i))
            continue;
        first = first ? first : &diagnosis->ranks[i];
        steps_differ |= strip_number(&diagnosis->ranks[i]) != strip_number(first);
        longest = MAX(longest, strip_ms(&diagnosis->ranks[i]));
        height += STRIP_HEIGHT;
    }
    if (!first || !(longest > 0))
        return;
    LEAF(page, "h2",
         steps_differ                        ? "Timeline of one step of each rank"
         : strip_number(first) == NO_INTEGER ? "Timeline"
                                             : F("Timeline of step %" PRId64, strip_number(first)),
         NULL);
    open_picture(page, "strips", WIDTH, height + 16);
    for (size_t i = 0, drawn = 0; i < diagnosis->rank_count; i++)
        if (has_strip(diagnosis, i))
            draw_strip(page, &diagnosis->ranks[i], (double)(STRIP_HEIGHT * drawn++), longest, steps_differ);
    double tick = pow(10, floor(log10(longest)));
    tick /= longest < 2 * tick ? 5 : longest < 5 * tick ? 2 : 1;
    for (int i = 0; i * tick < 0.98 * longest; i++)
        label(page, MARGIN + (WIDTH - MARGIN) * i * tick / longest, height + 11, i ? "middle" : "start",
              i ? F("%g", i * tick) : "0 ms");
    markup_close(page);
    TAG(page, "p", "class", "note");
    for (unsigned part = 0; part < PART_COUNT; part++) {
        LEAF(page, "i", "", "class", F("p%u", part));
        markup_text(page, STEP_PARTS[part].name);
    }
    markup_text(page, diagnosis->rank_count > 1 ? ". Each strip begins with its own rank's step." : "");
    markup_close(page);
}

/* One place of a chart, which in a large job stands for the worst of several. */
struct cell_value {
    double value;
    size_t first, second; /* which rank and step, or which link */
    bool is_set;
};

static void offer(struct cell_value *cell, struct cell_value candidate)
{
    if (!cell->is_set || candidate.value > cell->value)
        *cell = candidate;
}

/* At least 1. */
static size_t divide_up(size_t count, size_t parts)
{
    return MAX((count + parts - 1) / parts, 1);
}

/* The numbers of all ranks' steps, ascending. The caller frees them. */
static int64_t *step_numbers(const struct diagnosis *diagnosis, size_t *count)
{
    struct memory *memory = diagnosis->job->memory;
    struct key_map seen = {.memory = memory};
    int64_t *found = NULL;
    size_t capacity = 0;
    for (size_t i = 0; i < diagnosis->rank_count; i++) {
        const struct step_account_table *steps = diagnosis->ranks[i].profile->step_account;
        for (row_id step = 0; step < steps->count; step++) {
            found = memory_grow(memory, found, &capacity, seen.count + 1, sizeof *found);
            found[key_map_number(&seen, (uint64_t)steps->number[step])] = steps->number[step];
        }
    }
    *count = seen.count;
    row_id *order = rows_by_integer(memory, found, *count);
    int64_t *numbers = ALLOCATE(memory, int64_t, *count);
    for (size_t i = 0; i < *count; i++)
        numbers[i] = found[order[i]];
    memory_free(memory, order);
    memory_free(memory, found);
    key_map_free(&seen);
    return numbers;
}

void chart_heat_map(struct markup *page, const struct diagnosis *diagnosis)
{
    const struct rank_means *ranks = diagnosis->ranks;
    if (diagnosis->job->rank_count < 2 || !has_parts(&ranks[diagnosis->focus]))
        return;
    size_t step_count;
    int64_t *numbers = step_numbers(diagnosis, &step_count);
    size_t ranks_a_cell = divide_up(diagnosis->rank_count, HEAT_COLUMNS),
           steps_a_cell = divide_up(step_count, HEAT_ROWS);
    size_t columns = divide_up(diagnosis->rank_count, ranks_a_cell), rows = divide_up(step_count, steps_a_cell);
    struct cell_value *cells = ALLOCATE(diagnosis->job->memory, struct cell_value, rows * columns);
    double least = INFINITY, most = 0, width = (double)(WIDTH - MARGIN) / (double)columns;
    for (size_t i = 0; i < diagnosis->rank_count; i++) {
        const struct step_account_table *steps = ranks[i].profile->step_account;
        for (row_id step = 0; has_parts(&ranks[i]) && step < steps->count; step++) {
            size_t row = (count_at_most(numbers, step_count, steps->number[step]) - 1) / steps_a_cell;
            double waiting = steps->peer_wait_ms[step] + (ranks[i].has_peers ? 0 : steps->communication_ms[step]);
            double own = steps->total_ms[step] - waiting;
            offer(&cells[row * columns + i / ranks_a_cell], (struct cell_value){own, i, step, true});
            least = MIN(least, own);
            most = MAX(most, own);
        }
    }
    LEAF(page, "h2", "Time that each rank needs by itself", NULL);
    open_picture(page, "heat", WIDTH, (double)(rows * HEAT_ROW_HEIGHT + 16));
    for (size_t row = 0; row < rows; row++) {
        double y = (double)(row * HEAT_ROW_HEIGHT);
        label(page, MARGIN - 6, y + 12, "end",
              numbers[row * steps_a_cell] == NO_INTEGER ? "window" : F("step %" PRId64, numbers[row * steps_a_cell]));
        for (size_t column = 0; column < columns; column++) {
            const struct cell_value *cell = &cells[row * columns + column];
            if (cell->is_set)
                draw_box(page, (struct box){MARGIN + (double)column * width, y, width, HEAT_ROW_HEIGHT},
                         shade(page, (cell->value - least) / MAX(most - least, LEAST_HEAT_RANGE * diagnosis->step_ms)),
                         F("%s, step %s: %.1f ms", name_account(diagnosis, &ranks[cell->first]),
                           step_label(page, ranks[cell->first].profile->step_account, (row_id)cell->second),
                           cell->value));
        }
    }
    for (size_t column = 0; column < columns; column += divide_up(columns, MOST_LABELS))
        label(page, MARGIN + ((double)column + 0.5) * width, (double)(rows * HEAT_ROW_HEIGHT + 13), "middle",
              F("%s%" PRId64, column ? "" : "rank ", ranks[column * ranks_a_cell].rank));
    markup_close(page);
    LEAF(page, "p",
         F("The step without its waits, from %.1f to %.1f ms. The darker a cell, the more its rank holds up others.%s",
           least, most, ranks_a_cell * steps_a_cell > 1 ? " A cell shows the worst of those that it covers." : ""),
         "class", "note");
    memory_free(diagnosis->job->memory, numbers);
    memory_free(diagnosis->job->memory, cells);
}

void chart_link_matrix(struct markup *page, const struct diagnosis *diagnosis)
{
    const struct link_speed *links = diagnosis->links;
    int64_t lowest = INT64_MAX, highest = 0;
    if (!diagnosis->link_count)
        return;
    for (size_t i = 0; i < diagnosis->link_count; i++) {
        lowest = MIN(lowest, MIN(links[i].from, links[i].to));
        highest = MAX(highest, MAX(links[i].from, links[i].to));
    }
    size_t span = (size_t)(highest - lowest) + 1, ranks_a_cell = divide_up(span, MATRIX_CELLS);
    size_t count = divide_up(span, ranks_a_cell);
    struct cell_value *cells = ALLOCATE(diagnosis->job->memory, struct cell_value, count * count);
    for (size_t i = 0; i < diagnosis->link_count; i++)
        offer(&cells[(size_t)(links[i].from - lowest) / ranks_a_cell * count +
                     (size_t)(links[i].to - lowest) / ranks_a_cell],
              (struct cell_value){1 - links[i].usual_ms / links[i].ms, i, 0, true});
    double side = MIN((double)MATRIX_SIDE / (double)count, 40), left = 36, top = 16;
    LEAF(page, "h2", "Links (GB/s)", NULL);
    open_picture(page, "links", left + side * (double)count + 8, top + side * (double)count);
    draw_box(page, (struct box){left, top, side * (double)count, side * (double)count}, "frame", NULL);
    for (size_t i = 0; i < count; i += divide_up(count, count > MOST_LABELS ? MOST_LABELS / 2 : MOST_LABELS)) {
        const char *rank = F("%" PRId64, lowest + (int64_t)(i * ranks_a_cell));
        label(page, left + ((double)i + 0.5) * side, top - 4, "middle", rank);
        label(page, left - 4, top + ((double)i + 0.5) * side + 4, "end", rank);
    }
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column < count; column++) {
            const struct cell_value *cell = &cells[row * count + column];
            const struct link_speed *link = &links[cell->first];
            const char *kind = enumerator_name(HCCL_LINKS, link->link);
            struct box box = {left + (double)column * side, top + (double)row * side, side, side};
            if (cell->is_set)
                draw_box(page, box, shade(page, cell->value),
                         F("%" PRId64 " to %" PRId64 ", %s: %.1f GB/s", link->from, link->to, kind ? kind : "unnamed",
                           link->mb / link->ms));
            if (cell->is_set && count <= MOST_LABELS)
                label(page, box.x + side / 2, box.y + side / 2 + 4, "middle",
                      F("%.*f", side > 30, link->mb / link->ms));
        }
    }
    markup_close(page);
    LEAF(page, "p",
         F("From the rank of the row to that of the column. The darker a link, the slower it is than comparable "
           "links.%s",
           ranks_a_cell > 1 ? " A cell shows the slowest of those that it covers." : ""),
         "class", "note");
    memory_free(diagnosis->job->memory, cells);
}

static void draw_curve(struct markup *page, const double *values, const char *name, const char *unit)
{
    double peak = 0, width = (double)CURVE_WIDTH / CURVE_POINTS;
    for (size_t i = 0; i < CURVE_POINTS; i++)
        peak = fmax(peak, values[i]);
    open_picture(page, "curve", CURVE_WIDTH, CURVE_HEIGHT + 16);
    label(page, 0, 11, "start", F("%s, peak %.0f %s", name, peak, unit));
    draw_box(page, (struct box){0, 16, CURVE_WIDTH, CURVE_HEIGHT}, "frame", NULL);
    for (size_t first = 0, end; first < CURVE_POINTS; first = end) {
        for (end = first + 1; end < CURVE_POINTS && values[end] == values[first];)
            end++;
        double height = (CURVE_HEIGHT - 4) * values[first] / peak;
        if (height > 0)
            draw_box(
                page,
                (struct box){(double)first * width, 16 + CURVE_HEIGHT - height, (double)(end - first) * width, height},
                "level", NULL);
    }
    markup_close(page);
}

void chart_curves(struct markup *page, const struct job *job, const struct profile *profile, const char *name)
{
    const struct curve_point_table *points = profile->curve_point;
    if (!points->count)
        return;
    LEAF(page, "h2", F("Memory and counters over time, %s", name), NULL);
    TAG(page, "div", "class", "curves");
    for (row_id first = 0; first + CURVE_POINTS <= points->count; first += CURVE_POINTS)
        draw_curve(page, points->value + first, strings_text(job->strings, points->name[first]),
                   strings_text(job->strings, points->unit[first]));
    markup_close(page);
}
