/*
 * Says which text files are one capture, so that nothing is counted twice and no two runs are mixed.
 *
 * In the vendor's own folders all files are of one capture, and repeat each other: each kind is taken from the best
 * folder that has it, and there from the newest export. Loose files are one capture if their names differ only in the
 * vendor's words, or if no kind comes twice; in either case their times must be near. So a_op_summary.csv and
 * a_op_statistic.csv are one, b_op_summary.csv is another, and so is each of eager.json and graph.json.
 */
#include "analyse/input/vendor_folders.h"
#include "analyse/input/vendor_text/files.h"
#include "analyse/input/vendor_text/names.h"
#include "analyse/input/vendor_text/open.h"

#include <inttypes.h>
#include <stdlib.h>

/* The files of one capture begin within this many ns of each other, and are exported within this many seconds. */
#define NEAR_NS ((int64_t)600e9)
#define NEAR_SECONDS 3600
#define NO_EXPORT SIZE_MAX

struct text_file {
    const char *path;
    struct text_identity identity;
    struct export_name name;
    unsigned place; /* of its folder: the lower, the better */
    size_t entry;   /* in the folder's listing */
    size_t export;
    bool is_repeat;
};

struct text_files {
    struct memory *memory;
    struct text_file *items;
    size_t count, capacity;
};

static bool add_if_export(struct text_files *files, const char *folder, const struct listing *listing, size_t entry,
                          unsigned place)
{
    const char *name = listing->names[entry];
    char *path = path_join(files->memory, folder, name);
    struct text_identity identity = name[0] != '.' && is_file(path) ? identify_text(files->memory, path)
                                                                    : (struct text_identity){.kind = TEXT_UNKNOWN};
    if (identity.kind == TEXT_UNKNOWN) {
        memory_free(files->memory, path);
        return false;
    }
    files->items = memory_grow(files->memory, files->items, &files->capacity, files->count + 1, sizeof *files->items);
    files->items[files->count++] =
        (struct text_file){path, identity, parse_export_name(files->memory, name), place, entry, NO_EXPORT, false};
    return true;
}

/* torch_npu's files add the framework to msprof's, whose merged files add to those of each device. */
static void gather_below(struct text_files *files, const char *folder, const char *name, unsigned depth)
{
    enum { DEEPEST = 3 };
    char *path = path_join(files->memory, folder, name);
    struct listing listing = {0};
    unsigned place = text_equal(name, VENDOR_OUTPUT_FOLDER) ? 0 : text_equal(name, BARE_OUTPUT_FOLDER) ? 1 : 1 + depth;
    if (is_folder(path))
        list_folder(files->memory, path, &listing, &(struct error){{0}});
    for (size_t i = 0; i < listing.count; i++)
        if (is_export_folder_name(listing.names[i]) && depth < DEEPEST)
            gather_below(files, path, listing.names[i], depth + 1);
        else
            add_if_export(files, path, &listing, i, place);
    listing_free(files->memory, &listing);
    memory_free(files->memory, path);
}

static bool is_partial(const struct text_file *file)
{
    return file->identity.kind == TEXT_TRACE && is_partial_trace(file->name.stem) && !file->identity.has_framework;
}

/* By kind, and within one the best first. */
static int compare_files(const void *left, const void *right)
{
    const struct text_file *a = left, *b = right;
    const int64_t differences[] = {(int64_t)a->identity.kind - b->identity.kind,
                                   is_partial(a) - is_partial(b),
                                   (int64_t)a->place - b->place,
                                   b->identity.has_framework - a->identity.has_framework,
                                   !a->name.stem - !b->name.stem,
                                   (int64_t)strlen(a->name.label) - (int64_t)strlen(b->name.label),
                                   b->name.stamp - a->name.stamp};
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return strcmp(a->path, b->path);
}

static bool share_folder(const struct text_file *a, const struct text_file *b)
{
    ptrdiff_t length = path_name(a->path) - a->path;
    return length == path_name(b->path) - b->path && !memcmp(a->path, b->path, (size_t)length);
}

/* Of two files of one kind: whether the second holds other slices, iterations or processes than the first. */
static bool complements(const struct text_file *first, const struct text_file *file)
{
    if (is_partial(first) && first->name.stem != file->name.stem)
        return is_partial(file);
    return first->name.stem == file->name.stem && *first->name.part && *file->name.part &&
           !text_equal(first->name.part, file->name.part);
}

/* Each device of the oldest exports has a folder, or a number in its files' names. */
static bool is_of_other_device(const struct text_file *first, const struct text_file *file)
{
    return first->place && first->place == file->place && is_partial(first) == is_partial(file) &&
           (!share_folder(first, file) || (first->name.stem && first->name.stem == file->name.stem &&
                                           *first->name.part && !text_equal(first->name.label, file->name.label)));
}

static void join_vendors_files(struct text_files *files)
{
    for (struct text_file *file = files->items; file < files->items + files->count; file++) {
        file->export = 0;
        for (const struct text_file *other = files->items; other < file && !file->is_repeat; other++)
            file->is_repeat = !other->is_repeat && other->identity.kind == file->identity.kind &&
                              !is_of_other_device(other, file) &&
                              !(other->place == file->place && complements(other, file));
    }
}

static bool are_near(int64_t a, int64_t b, int64_t limit)
{
    return !a || !b || llabs(a - b) <= limit;
}

static bool may_be_one_run(const struct text_file *a, const struct text_file *b)
{
    return are_near(a->name.stamp, b->name.stamp, NEAR_SECONDS) &&
           are_near(a->identity.first_time, b->identity.first_time, NEAR_NS);
}

/* Of two files of one kind and label: whether the second says nothing that the first does not. */
static bool repeats(const struct text_file *first, const struct text_file *file)
{
    bool are_traces = first->identity.kind == TEXT_TRACE && may_be_one_run(first, file);
    return (first->identity.first_time && first->identity.first_time == file->identity.first_time &&
            !complements(first, file)) ||
           (are_traces && first->identity.has_framework && !file->identity.has_framework) ||
           (are_traces && !is_partial(first) && is_partial(file));
}

/* Whether a file can join an export, and whether it would only repeat one of its files. */
static bool fits(const struct text_files *files, const struct text_file *file, size_t export, bool *is_repeat)
{
    bool is_rival = false;
    *is_repeat = false;
    for (const struct text_file *other = files->items; other < file; other++) {
        if (other->export != export || other->is_repeat || other->identity.kind != file->identity.kind)
            continue;
        *is_repeat |= repeats(other, file);
        is_rival |= !complements(other, file);
    }
    return *is_repeat || !is_rival;
}

/* Each export is numbered by its first file. */
static void join_loose_files(struct text_files *files)
{
    bool has_rivals = false;
    for (size_t i = 1; i < files->count; i++) {
        const struct text_file *a = &files->items[i - 1], *b = &files->items[i];
        has_rivals |= a->identity.kind == b->identity.kind &&
                      (!text_equal(a->name.label, b->name.label) || (!complements(a, b) && !repeats(a, b)));
    }
    for (struct text_file *file = files->items; file < files->items + files->count; file++) {
        int64_t nearest = INT64_MAX;
        file->export = (size_t)(file - files->items);
        for (const struct text_file *first = files->items; first < file; first++) {
            int64_t distance = llabs(first->name.stamp - file->name.stamp);
            bool is_repeat, is_sliced = first->identity.kind == file->identity.kind && *first->name.part;
            if (first->export != (size_t)(first - files->items) || distance >= nearest ||
                (has_rivals && !text_equal(first->name.label, file->name.label)) ||
                !(is_sliced || may_be_one_run(first, file) || repeats(first, file)) ||
                !fits(files, file, first->export, &is_repeat))
                continue;
            nearest = distance;
            file->export = first->export;
            file->is_repeat = is_repeat;
        }
    }
}

/* One of several in a folder is named after its first file. If it has no other, it is left to be found on its own. */
static void claim_export(struct folder_survey *folder, const struct text_files *files, size_t export, bool is_alone)
{
    struct capture_location location = survey_location(folder);
    location.files = ALLOCATE(folder->memory, const char *, files->count - export);
    for (size_t i = export; i < files->count; i++)
        if (files->items[i].export == export && !files->items[i].is_repeat)
            location.files[location.file_count++] = files->items[i].path;
    location.files = memory_resize(folder->memory, location.files, location.file_count, sizeof *location.files);
    location.rank = rank_by_names(folder->memory, location.files[0]);
    if (!is_alone && location.file_count == 1) {
        folder->is_taken[files->items[export].entry] = false;
        return;
    }
    if (!is_alone) {
        location.is_lone_file = true;
        location.path = memory_printf(folder->memory, "%s" FILE_FOLDER_SUFFIX, location.files[0]);
        location.relative = path_join(folder->memory, folder->relative, path_name(location.path));
    }
    survey_claim(folder, CONFIDENCE_TEXT, location);
}

static bool is_framework_folder(const struct folder_survey *folder)
{
    bool is_so = ends_with(folder->path, "_ascend_pt") || ends_with(folder->path, "_ascend_ms");
    for (size_t i = 0; i < folder->listing.count; i++)
        is_so |= text_equal(folder->listing.names[i], VENDOR_OUTPUT_FOLDER) ||
                 is_info_name(folder->listing.names[i], &(int64_t){0});
    return is_so;
}

/* Folders named device_N, summary or timeline may be the user's own, for one run each, unless a PROF folder holds them.
 */
static bool gather_vendors_files(struct folder_survey *folder, struct text_files *files)
{
    bool is_framework = is_framework_folder(folder), is_prof = is_prof_name(path_name(folder->path));
    bool has_own_folders = is_framework || is_prof || is_device_name(path_name(folder->path), &(uint32_t){0});
    for (size_t i = 0; i < folder->listing.count; i++)
        has_own_folders |= text_equal(folder->listing.names[i], BARE_OUTPUT_FOLDER) ||
                           text_equal(folder->listing.names[i], "timeline");
    for (size_t i = 0; has_own_folders && i < folder->listing.count; i++) {
        const char *name = folder->listing.names[i];
        size_t before = files->count;
        if (is_export_folder_name(name) || (is_framework && is_prof_name(name)))
            gather_below(files, folder->path, name, !is_prof_name(name));
        folder->is_taken[i] |= files->count > before;
    }
    folder->is_taken_whole |= files->count && is_prof;
    return files->count;
}

void recognise_text_exports(struct folder_survey *folder)
{
    struct text_files files = {.memory = folder->memory};
    if (folder->is_taken_whole && folder->confidence > CONFIDENCE_TEXT)
        return;
    bool is_vendors = gather_vendors_files(folder, &files);
    for (size_t i = 0; !is_vendors && i < folder->listing.count; i++)
        folder->is_taken[i] |= add_if_export(&files, folder->path, &folder->listing, i, 0);
    if (!files.count)
        return;
    qsort(files.items, files.count, sizeof *files.items, compare_files);
    const char *name = path_name(folder->path);
    is_vendors |= text_equal(name, VENDOR_OUTPUT_FOLDER) || text_equal(name, BARE_OUTPUT_FOLDER);
    (is_vendors ? join_vendors_files : join_loose_files)(&files);
    size_t exports = 0;
    for (size_t i = 0; i < files.count; i++)
        exports += files.items[i].export == i;
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i].export == i)
            claim_export(folder, &files, i, exports == 1);
    memory_free(folder->memory, files.items);
}

enum confidence recognise_text_file(struct memory *memory, const struct file_head *head,
                                    struct capture_location *location)
{
    if (!span_length(head->text) || identify_text(memory, head->path).kind == TEXT_UNKNOWN)
        return CONFIDENCE_NONE;
    location->rank = rank_by_names(memory, head->path);
    return CONFIDENCE_TEXT;
}

struct rank_splitter {
    struct memory *memory;
    struct capture_location whole;
    struct capture_locations *locations;
    struct key_map ranks;
};

static void add_rank_of_row(struct sheet *sheet, void *context)
{
    struct rank_splitter *splitter = context;
    struct capture_location location = splitter->whole;
    size_t known = splitter->ranks.count;
    location.rank = cluster_rank_of_row(sheet);
    if (location.rank < 0 || key_map_number(&splitter->ranks, (uint64_t)location.rank) < known)
        return;
    location.own_outputs = memory_printf(splitter->memory, OWN_OUTPUT_FOLDER "/rank_%" PRId64, location.rank);
    locations_add(splitter->memory, splitter->locations, location);
}

static void split_into_ranks(struct memory *memory, struct capture_location whole, struct capture_locations *locations)
{
    struct rank_splitter splitter = {memory, whole, locations, {.memory = memory}};
    struct sheet *sheet = sheet_open(memory, whole.files[0]);
    sheet_read(sheet, add_rank_of_row, &splitter);
    sheet_close(sheet);
    if (!splitter.ranks.count)
        locations_add(memory, locations, whole);
    key_map_free(&splitter.ranks);
}

void settle_text_exports(struct memory *memory, struct capture_locations *locations)
{
    enum text_kind *kinds = ALLOCATE(memory, enum text_kind, locations->count), best = TEXT_UNKNOWN;
    for (size_t i = 0; i < locations->count; i++) {
        const struct capture_location *location = &locations->items[i];
        bool is_text = location->format && location->format->open == open_text_export;
        kinds[i] = is_text ? identify_text(memory, location->files[0]).kind : TEXT_TRACE;
        best = MIN(best, kinds[i]);
    }
    struct capture_locations kept = {0};
    for (size_t i = 0; i < locations->count; i++)
        if (kinds[i] == TEXT_CLUSTER_STEPS && best == TEXT_CLUSTER_STEPS)
            split_into_ranks(memory, locations->items[i], &kept);
        else if (kinds[i] < TEXT_CLUSTER_STEPS || best > TEXT_CLUSTER_STEPS)
            locations_add(memory, &kept, locations->items[i]);
    memory_free(memory, kinds);
    memory_free(memory, locations->items);
    *locations = kept;
}
