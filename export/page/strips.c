/* One step of each listed rank as a strip of its five parts. The labels are HTML, so they keep their size. */
#include "export/page/parts.h"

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

static void draw_strip(struct markup *page, const struct rank_means *rank, double longest)
{
    const struct step_overview_slice_table *slices = rank->profile->step_overview_slice;
    TAG(page, "svg", "viewBox", F("0 0 %.6g 1", slices->count * longest / MAX(strip_ms(rank), longest / 1e6)),
        "preserveAspectRatio", "none", "aria-hidden", "true");
    for (row_id first = 0, end; first < slices->count; first = end) {
        for (end = first + 1; end < slices->count && slices->part[end] == slices->part[first];)
            end++;
        LEAF(page, "rect", "", "x", F("%u", first), "width", F("%u", end - first), "height", "1", "class",
             F("p%u", slices->part[first]));
    }
    markup_close(page);
}

static void write_legend(struct markup *page, const struct diagnosis *diagnosis)
{
    TAG(page, "p", "class", "legend");
    for (unsigned part = 0; part < PART_COUNT; part++) {
        TAG(page, "span", NULL);
        LEAF(page, "i", "", "class", F("p%u", part));
        markup_text(page, STEP_PARTS[part].name);
        markup_close(page);
    }
    if (diagnosis->rank_count > 1)
        LEAF(page, "span", "Each strip begins with its own rank's step.", NULL);
    markup_close(page);
}

void write_strips(struct markup *page, const struct diagnosis *diagnosis, size_t number)
{
    const struct rank_means *first = NULL;
    double longest = 0;
    bool steps_differ = false;
    for (size_t i = 0; i < diagnosis->rank_count; i++) {
        if (!has_strip(diagnosis, i))
            continue;
        first = first ? first : &diagnosis->ranks[i];
        steps_differ |= strip_number(&diagnosis->ranks[i]) != strip_number(first);
        longest = MAX(longest, strip_ms(&diagnosis->ranks[i]));
    }
    if (!first || !(longest > 0))
        return;
    LEAF(page, "h2",
         steps_differ                        ? "Timeline of one step of each rank"
         : strip_number(first) == NO_INTEGER ? "Timeline"
                                             : F("Timeline of step %" PRId64, strip_number(first)),
         NULL);
    TAG(page, "div", "class", "strips");
    for (size_t i = 0; i < diagnosis->rank_count; i++) {
        const struct rank_means *rank = &diagnosis->ranks[i];
        if (!has_strip(diagnosis, i))
            continue;
        TAG(page, "div", NULL);
        LEAF(page, "a", name_account(diagnosis, rank), "href", address_of_view(page, number, rank, "timeline"));
        row_id step = rank->profile->step_overview_slice->step[0];
        if (steps_differ)
            LEAF(page, "small", F("step %s", step_label(page, rank->profile->step_account, step)), NULL);
        markup_close(page);
        draw_strip(page, rank, longest);
        LEAF(page, "span", F("%.*f ms", longest < 1 ? 3 : 1, strip_ms(rank)), NULL);
    }
    markup_close(page);
    write_legend(page, diagnosis);
}
