#include "analyse/input/collected/open.h"

#include "analyse/base/json.h"
#include "analyse/input/collected/outcomes.h"
#include "analyse/input/kineto/open.h"
#include "analyse/input/perf/open.h"
#include "analyse/input/torch_npu/open.h"
#include "analyse/input/vendor_folders.h"
#include "analyse/model/table.h"
#include "schemas/capture_format.h"

#include <stdlib.h>
#include <strings.h>

#define STAMP_DIGITS 17

/* The folders beside a capture. */
struct siblings {
    const char *parent;
    struct listing listing;
};

static bool has_entry(const struct listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (text_equal(listing->names[i], name))
            return true;
    return false;
}

static bool has_collected_manifest(const struct listing *listing)
{
    return has_entry(listing, CAPTURE_MANIFEST_FILE);
}

bool is_hccn_csv_name(const char *name, uint32_t *device)
{
    uint64_t number;
    size_t digits = starts_with(name, "npu_") ? strspn(name + 4, "0123456789") : 0;
    if (!digits || digits > 3 || strcasecmp(name + 4 + digits, "_details.csv") != 0 ||
        !parse_unsigned(name + 4, digits, &number))
        return false;
    *device = (uint32_t)number;
    return true;
}

/* NULL if it cannot be read. */
static json_t *read_manifest(struct memory *memory, const char *parent, const char *name)
{
    struct error ignored;
    char *path = memory_printf(memory, "%s/%s/" CAPTURE_MANIFEST_FILE, parent, name);
    json_t *manifest = read_json_file(memory, path, &ignored);
    memory_free(memory, path);
    return manifest;
}

static bool is_of_host(const json_t *manifest)
{
    return text_equal(json_text_at(manifest, "kind"), CAPTURE_KIND_HOST);
}

static bool have_equal(const json_t *a, const json_t *b, const char *key)
{
    return text_equal(json_text_at(a, key), json_text_at(b, key));
}

/* One that was killed has no end, and is taken to reach only into its own session. */
static bool begins_before_end_of(const json_t *a, const json_t *b)
{
    int64_t start = json_integer_at(a, "start_ns", 0);
    int64_t otherwise = have_equal(a, b, "session") ? INT64_MAX : json_integer_at(b, "start_ns", 0);
    return start <= json_integer_at(b, "end_ns", otherwise);
}

static bool belong_together(const json_t *host, const json_t *process)
{
    return is_of_host(host) && json_is_object(process) && !is_of_host(process) && have_equal(host, process, "host") &&
           begins_before_end_of(host, process) && begins_before_end_of(process, host);
}

/* The path stays below the capture's own, since inputs are named relative to that. */
static struct siblings siblings_of(struct memory *memory, const char *path)
{
    struct error ignored;
    struct siblings siblings = {path_join(memory, path, ".."), {0}};
    if (!list_folder(memory, siblings.parent, &siblings.listing, &ignored))
        siblings.listing = (struct listing){0};
    return siblings;
}

/* perf samples only its own session's job, so no other session's capture reads them. */
static bool has_process_capture(struct memory *memory, const char *path, const json_t *host, bool has_perf)
{
    struct siblings siblings = siblings_of(memory, path);
    bool found = false;
    /* Among the folders of many hosts, those with this worker's name are the likely ones. */
    for (int is_likely = 1; is_likely >= 0 && !found; is_likely--) {
        for (size_t i = 0; i < siblings.listing.count && !found; i++) {
            const char *name = siblings.listing.names[i];
            if (starts_with(name, json_text_at(host, "worker")) != is_likely)
                continue;
            json_t *process = read_manifest(memory, siblings.parent, name);
            found = belong_together(host, process) && (!has_perf || have_equal(host, process, "session"));
            json_decref(process);
        }
    }
    listing_free(memory, &siblings.listing);
    return found;
}

static const char *kind_of(const struct listing *listing, const char *name, bool with_perf)
{
    static const char *const KINDS[][2] = {{CAPTURE_EVENTS_FILE, KIND_EVENTS},
                                           {CAPTURE_MSPTI_FILE, KIND_MSPTI},
                                           {CAPTURE_TORCH_FILE, KIND_TORCH_TRACE},
                                           {CAPTURE_TORCH_FILE ".gz", KIND_TORCH_TRACE},
                                           {CAPTURE_IMC_FILE, KIND_IMC},
                                           {CAPTURE_NPU_MEMORY_FILE, KIND_NPU_MEMORY},
                                           {CAPTURE_HOST_USAGE_FILE, KIND_HOST_USAGE}};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_equal(name, KINDS[i][0]))
            return KINDS[i][1];
    if (starts_with(name, CAPTURE_HCCN_PREFIX) && ends_with(name, ".bin"))
        return KIND_HCCN;
    /* These two repeat a file that is better, if that is there. */
    uint32_t device;
    char stream[32];
    if (is_hccn_csv_name(name, &device) && snprintf(stream, sizeof stream, CAPTURE_HCCN_PREFIX "%u.bin", device))
        return has_entry(listing, stream) ? NULL : KIND_HCCN_CSV;
    const char *samples = has_entry(listing, CAPTURE_PERF_TEXT_FILE) ? CAPTURE_PERF_TEXT_FILE : CAPTURE_PERF_DATA_FILE;
    return with_perf && text_equal(name, samples) ? KIND_PERF : NULL;
}

static bool is_part_of_others(const struct folder_survey *folder, const json_t *manifest)
{
    bool has_perf =
        has_entry(&folder->listing, CAPTURE_PERF_DATA_FILE) || has_entry(&folder->listing, CAPTURE_PERF_TEXT_FILE);
    return *folder->relative && is_of_host(manifest) &&
           has_process_capture(folder->memory, folder->path, manifest, has_perf);
}

/* Where the process's own streams were deleted after an analysis, only its outputs still hold their records. */
static void claim_collected(struct folder_survey *folder, bool has_streams, int64_t rank)
{
    static const char *const KINDS[] = {KIND_EVENTS, KIND_MSPTI, KIND_TORCH_TRACE};
    bool is_shell = false;
    for (size_t i = 0; !has_streams && i < COUNT_OF(KINDS); i++)
        is_shell |= results_were_made_of(folder->memory, folder->path, KINDS[i]);
    if (!is_shell || is_filled(folder->memory, folder->path, "FRAMEWORK") ||
        confidence_in_cann(folder->memory, folder->path) != CONFIDENCE_SHELL) {
        claim_raw_folder(folder, CONFIDENCE_COMPOSITE, rank);
        return;
    }
    struct capture_location location = survey_location(folder);
    location.rank = rank;
    location.own_outputs = OWN_OUTPUT_FOLDER;
    survey_claim(folder, CONFIDENCE_SHELL, location);
}

/* The vendor's sampler leaves its files in any folder, which may hold other captures too. */
void recognise_collected(struct folder_survey *folder)
{
    const struct listing *listing = &folder->listing;
    bool has_any = false, has_sampler_files = false;
    int64_t rank = -1;
    for (size_t i = 0; i < listing->count; i++) {
        has_any |= kind_of(listing, listing->names[i], false) != NULL;
        has_sampler_files |= is_hccn_csv_name(listing->names[i], &(uint32_t){0});
        if (rank < 0)
            is_info_name(listing->names[i], &rank);
    }
    if (has_collected_manifest(listing)) {
        json_t *manifest = read_manifest(folder->memory, folder->path, ".");
        if (rank < 0)
            rank = MAX(json_integer_at(manifest, "rank", -1), -1);
        folder->is_taken_whole = true;
        if (!is_part_of_others(folder, manifest))
            claim_collected(folder, has_any, rank);
        json_decref(manifest);
        return;
    }
    folder->is_taken_whole |= ends_with(folder->path, CAPTURE_PROCESS_SUFFIX) &&
                              (has_entry(listing, CAPTURE_EVENTS_FILE) || has_entry(listing, CAPTURE_MSPTI_FILE) ||
                               has_entry(listing, CAPTURE_TORCH_FILE));
    if (has_sampler_files || (has_any && folder->is_taken_whole))
        claim_raw_folder(folder, CONFIDENCE_COMPOSITE, rank);
}

static void add_files(struct capture *capture, const char *folder, const struct listing *listing, bool with_perf)
{
    for (size_t i = 0; i < listing->count; i++) {
        const char *kind = kind_of(listing, listing->names[i], with_perf);
        if (kind)
            capture_add_slice(capture, kind, NULL, false, path_join(capture->memory, folder, listing->names[i]), 0);
    }
}

/* From <worker>_<pid>_<time>_ascend_pt; 0 if the name is not of that form. */
static uint32_t pid_in_name(const char *name)
{
    size_t tail = 1 + STAMP_DIGITS + strlen(CAPTURE_PROCESS_SUFFIX);
    if (!ends_with(name, CAPTURE_PROCESS_SUFFIX) || strlen(name) <= tail)
        return 0;
    const char *end = name + strlen(name) - tail, *start = memrchr(name, '_', (size_t)(end - name));
    uint64_t pid;
    return start && parse_unsigned(start + 1, (size_t)(end - start - 1), &pid) ? (uint32_t)pid : 0;
}

static void add_host_samples(struct capture *capture, struct perf_scope *scope, const json_t *manifest,
                             struct outcomes *outcomes)
{
    struct memory *memory = capture->memory;
    struct siblings siblings = siblings_of(memory, capture->location->path);
    scope->other_pids = ALLOCATE(memory, uint32_t, siblings.listing.count);
    for (size_t i = 0; i < siblings.listing.count; i++) {
        const char *name = siblings.listing.names[i];
        uint32_t pid = starts_with(name, json_text_at(manifest, "worker")) ? pid_in_name(name) : 0;
        if (pid && pid != json_integer_at(manifest, "pid", 0))
            scope->other_pids[scope->other_pid_count++] = pid;
        json_t *host = ends_with(name, CAPTURE_HOST_SUFFIX) ? read_manifest(memory, siblings.parent, name) : NULL;
        if (belong_together(host, manifest)) {
            const char *folder = path_join(memory, siblings.parent, name);
            struct listing files;
            struct error ignored;
            if (list_folder(memory, folder, &files, &ignored)) {
                add_files(capture, folder, &files, have_equal(host, manifest, "session"));
                outcomes_add(outcomes, folder, &files, have_equal(host, manifest, "session"));
                listing_free(memory, &files);
            } else {
                problems_raise(capture->problem_log, PROBLEM_unreadable_file, 1, folder);
            }
        }
        json_decref(host);
    }
    listing_free(memory, &siblings.listing);
}

static int compare_devices(const void *a, const void *b)
{
    uint32_t left = ((const struct device_facts *)a)->id, right = ((const struct device_facts *)b)->id;
    return (left > right) - (left < right);
}

/* CANN's side files know better, where there are any. */
static void take_facts(struct capture *capture, const json_t *manifest)
{
    struct facts *facts = &capture->facts;
    if (facts->rank < 0)
        facts->rank = MAX(json_integer_at(manifest, "rank", -1), -1);
    if (capture->prof_path)
        return;
    facts->pid = (uint32_t)json_integer_at(manifest, "pid", 0);
    facts->host_name = memory_printf(capture->memory, "%s", json_text_at(manifest, "host"));
    facts->process_name = memory_printf(capture->memory, "%s", json_text_at(manifest, "program"));
    facts->start = clamp_time(json_integer_at(manifest, "start_ns", 0));
    facts->end = json_object_get(manifest, "end_ns") ? clamp_time(json_integer_at(manifest, "end_ns", 0)) : NO_INTEGER;
    const json_t *devices = json_object_get(manifest, "devices");
    facts->device_count = json_array_size(devices);
    facts->devices = ALLOCATE(capture->memory, struct device_facts, facts->device_count);
    for (size_t i = 0; i < facts->device_count; i++)
        facts->devices[i] =
            (struct device_facts){.id = (uint32_t)json_integer_value(json_array_get(devices, i)) & 0xFFF,
                                  .start = facts->start,
                                  .end = facts->end};
    qsort(facts->devices, facts->device_count, sizeof *facts->devices, compare_devices);
}

static bool take_manifest(struct capture *capture, struct collected *collected, const struct listing *listing,
                          struct error *error)
{
    const char *path = path_join(capture->memory, capture->location->path, CAPTURE_MANIFEST_FILE);
    json_t *manifest = capture_read_json(capture, path, false);
    int64_t version = json_integer_at(manifest, "version", CAPTURE_FORMAT_VERSION);
    if (manifest && version == CAPTURE_FORMAT_VERSION) {
        take_facts(capture, manifest);
        problems_raise(capture->problem_log, PROBLEM_unfinished_capture, !json_object_get(manifest, "end_ns"), path);
        struct outcomes outcomes = {.capture = capture};
        outcomes_add(&outcomes, capture->location->path, listing, true);
        collected->starts_with_step = json_is_true(json_object_get(manifest, "starts_with_step"));
        if (!is_of_host(manifest)) {
            collected->perf_scope.since =
                json_integer_at(manifest, "opened_ns", json_integer_at(manifest, "start_ns", 0));
            if (!text_equal(json_text_at(manifest, "stop_reason"), "exit"))
                collected->perf_scope.until = json_integer_at(manifest, "end_ns", INT64_MAX);
            add_host_samples(capture, &collected->perf_scope, manifest, &outcomes);
        }
        outcomes_raise(&outcomes, json_object_get(manifest, "warnings"));
    }
    json_decref(manifest);
    return version == CAPTURE_FORMAT_VERSION ||
           error_set(error, "%s has version %lld of npucollect's format, and this npuanalyse reads version %d", path,
                     (long long)version, CAPTURE_FORMAT_VERSION);
}

static bool open_own_files(struct capture *capture, const struct listing *listing, struct error *error)
{
    struct collected *collected = ALLOCATE(capture->memory, struct collected, 1);
    collected->perf_scope.until = INT64_MAX;
    capture->perf_scope = &collected->perf_scope;
    capture->collected = collected;
    size_t vendor_streams = capture->stream_count;
    bool has_manifest = has_collected_manifest(listing);
    add_files(capture, capture->location->path, listing, has_manifest);
    bool needs_manifest = capture_file(capture, KIND_EVENTS, 0) || capture_file(capture, KIND_MSPTI, 0);
    if ((has_manifest || needs_manifest) && !take_manifest(capture, collected, listing, error))
        return false;

    if (has_manifest || capture->stream_count > vendor_streams)
        capture->facts.traits |= TRAIT_COLLECTED;
    if (capture_file(capture, KIND_MSPTI, 0) && !capture->prof_path)
        capture->facts.traits |= TRAIT_MSPTI | TRAIT_DEVICE;
    const struct raw_slice *trace = capture_file(capture, KIND_TORCH_TRACE, 0);
    if (trace && !(capture->facts.traits & TRAIT_FRAMEWORK))
        take_trace_facts(capture, trace->path);
    return true;
}

bool open_collected(struct capture *capture, struct error *error)
{
    struct listing listing;
    if (!list_searchable_folder(capture->memory, capture->location->path, &listing, error))
        return false;
    /* npucollect's own ACL captures have a PROF folder, and no PyTorch profiler. */
    bool opened = open_vendor_parts(capture, &listing, has_collected_manifest(&listing), error) &&
                  open_own_files(capture, &listing, error);
    listing_free(capture->memory, &listing);
    capture_finish_raw(capture);
    return opened;
}
