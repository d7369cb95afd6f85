#include "analyse/capture/capture.h"

#include "analyse/base/byte_map.h"
#include "analyse/base/json.h"
#include "analyse/model/table.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Slices are closed at a few MiB, so a note of more than this is itself damaged. */
#define LARGEST_CLOSED_SIZE ((uint64_t)1 << 40)

uint64_t state_of_file(const struct stat *status)
{
    return hash_mix(hash_mix(status->st_ino, (uint64_t)modification_time(status)),
                    hash_mix((uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec));
}

bool capture_note_input(struct capture *capture, const char *path, uint64_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const char *name = path_name(path);
    uint64_t key = hash_mix(hash_bytes(name, strlen(name)), (uint64_t)status.st_size);
    capture->inputs = memory_grow(capture->memory, capture->inputs, &capture->input_capacity, capture->input_count + 1,
                                  sizeof *capture->inputs);
    capture->inputs[capture->input_count++] = (struct input){
        memory_printf(capture->memory, "%s", path), key, status.st_dev, status.st_ino, state_of_file(&status), 0};
    capture->fingerprint += key;
    capture->file_state += state_of_file(&status);
    capture->last_change = MAX(capture->last_change, status.st_ctim.tv_sec);
    *size = (uint64_t)status.st_size;
    return true;
}

json_t *capture_read_json(struct capture *capture, const char *path, bool is_optional)
{
    uint64_t size;
    struct error error;
    bool exists = capture_note_input(capture, path, &size);
    json_t *document = exists ? read_json_file(capture->memory, path, &error) : NULL;
    if (json_is_object(document))
        return document;
    json_decref(document);
    if (exists || !is_optional)
        problems_raise(capture->problem_log, exists ? PROBLEM_invalid_side_file : PROBLEM_missing_side_file, 1, path);
    return NULL;
}

bool capture_read_text(struct capture *capture, const char *path, struct buffer *out)
{
    uint64_t size;
    struct error error;
    return capture_note_input(capture, path, &size) && read_text_file(path, out, &error);
}

static struct raw_stream *stream_for(struct capture *capture, const char *kind, const struct cann_folder *folder,
                                     bool is_unaging)
{
    for (size_t i = capture->stream_count; i--;) {
        struct raw_stream *stream = &capture->streams[i];
        if (stream->folder == folder && stream->is_unaging == is_unaging && text_equal(stream->kind, kind))
            return stream;
    }
    capture->streams = memory_grow(capture->memory, capture->streams, &capture->stream_capacity,
                                   capture->stream_count + 1, sizeof *capture->streams);
    capture->streams[capture->stream_count] = (struct raw_stream){
        .kind = memory_printf(capture->memory, "%s", kind), .folder = folder, .is_unaging = is_unaging};
    return &capture->streams[capture->stream_count++];
}

static void append_slice(struct capture *capture, struct raw_stream *stream, struct raw_slice slice)
{
    stream->slices = memory_grow(capture->memory, stream->slices, &stream->slice_capacity, stream->slice_count + 1,
                                 sizeof *stream->slices);
    stream->slices[stream->slice_count++] = slice;
    capture->raw_bytes += slice.size;
}

void capture_add_slice(struct capture *capture, const char *kind, const struct cann_folder *folder, bool is_unaging,
                       const char *path, uint64_t number)
{
    struct raw_slice slice = {.path = path, .number = number, .input = capture->input_count};
    if (capture_note_input(capture, path, &slice.size))
        append_slice(capture, stream_for(capture, kind, folder, is_unaging), slice);
    else
        problems_raise(capture->problem_log, PROBLEM_unreadable_file, 1, path);
}

struct record slice_head(const struct raw_slice *slice, uint8_t *bytes, size_t size)
{
    struct error error;
    int file = open_regular(slice->path, &error);
    if (file < 0)
        return (struct record){bytes, 0};
    ssize_t length = pread(file, bytes, size, 0);
    close(file);
    return (struct record){bytes, (size_t)MAX(length, 0)};
}

uint64_t closed_size_of(const struct capture *capture, const char *path)
{
    static const char KEY[] = "filesize:";
    char text[64] = "";
    struct raw_slice note = {.path = memory_printf(capture->memory, "%s.done", path)};
    slice_head(&note, (uint8_t *)text, sizeof text - 1);
    memory_free(capture->memory, note.path);
    const char *digits = text + strlen(KEY);
    uint64_t size;
    bool is_noted = starts_with(text, KEY) && parse_unsigned(digits, strspn(digits, "0123456789"), &size);
    return is_noted && size <= LARGEST_CLOSED_SIZE ? size : 0;
}

void capture_add_closed_slice(struct capture *capture, const char *kind, const struct cann_folder *folder,
                              bool is_unaging, const char *path, uint64_t number)
{
    struct raw_slice slice = {
        .path = path, .number = number, .closed_size = closed_size_of(capture, path), .input = capture->input_count};
    struct stat status;
    slice.is_missing = !capture_note_input(capture, path, &slice.size);
    if (slice.is_missing && lstat(path, &status) == 0) {
        problems_raise(capture->problem_log, PROBLEM_unreadable_file, 1, path);
    } else if (!slice.is_missing || slice.closed_size) {
        struct raw_stream *stream = stream_for(capture, kind, folder, is_unaging);
        stream->may_be_edited = ends_with(kind, "_dic");
        append_slice(capture, stream, slice);
        capture->fingerprint += slice_is_short(&slice) ? slice.closed_size : 0;
    }
}

static bool lacks_part_of(const struct capture *capture, const char *kind, bool needs_proof)
{
    for (const struct raw_stream *stream = capture->streams; stream < capture->streams + capture->stream_count;
         stream++)
        for (size_t i = 0; text_equal(stream->kind, kind) && i < stream->slice_count; i++)
            if (slice_is_short(&stream->slices[i]) || stream->slices[i].number != i ||
                (!needs_proof && !stream->slices[i].closed_size))
                return true;
    return !capture_bytes_of(capture, kind);
}

bool capture_lacks_part_of(const struct capture *capture, const char *kind)
{
    return lacks_part_of(capture, kind, true);
}

bool capture_may_lack_part_of(const struct capture *capture, const char *kind)
{
    return lacks_part_of(capture, kind, false);
}

uint64_t capture_bytes_of(const struct capture *capture, const char *kind)
{
    uint64_t bytes = 0;
    for (const struct raw_stream *stream = capture->streams; stream < capture->streams + capture->stream_count;
         stream++)
        for (size_t i = 0; text_equal(stream->kind, kind) && i < stream->slice_count; i++)
            bytes += stream->slices[i].size;
    return bytes;
}

const struct raw_slice *capture_file(const struct capture *capture, const char *kind, size_t number)
{
    for (const struct raw_stream *stream = capture->streams; stream < capture->streams + capture->stream_count;
         stream++)
        if (text_equal(stream->kind, kind))
            return number < stream->slice_count ? &stream->slices[number] : NULL;
    return NULL;
}

static int compare_slices(const void *a, const void *b)
{
    const struct raw_slice *left = a, *right = b;
    return left->number != right->number ? (left->number < right->number ? -1 : 1) : strcmp(left->path, right->path);
}

static int64_t place_of(const struct raw_stream *stream)
{
    bool on_device = stream->folder && stream->folder->is_device;
    return on_device ? 2 + (int64_t)stream->folder->device : !stream->is_unaging;
}

static int compare_streams(const void *a, const void *b)
{
    int64_t left = place_of(a), right = place_of(b);
    if (left != right)
        return left < right ? -1 : 1;
    return strcmp(((const struct raw_stream *)a)->kind, ((const struct raw_stream *)b)->kind);
}

void capture_order_streams(struct capture *capture)
{
    for (size_t i = 0; i < capture->stream_count; i++)
        qsort(capture->streams[i].slices, capture->streams[i].slice_count, sizeof(struct raw_slice), compare_slices);
    if (capture->stream_count)
        qsort(capture->streams, capture->stream_count, sizeof *capture->streams, compare_streams);
}

/* Captures of one program can have files of the same names and sizes. */
static uint64_t identity_of(const struct capture *capture)
{
    const struct facts *facts = &capture->facts;
    return hash_mix(hash_mix((uint64_t)facts->start, (uint64_t)facts->end),
                    hash_mix(facts->pid, hash_bytes(capture->stamp, strlen(capture->stamp))));
}

static int64_t latest_time_of(const struct capture *capture)
{
    const struct facts *facts = &capture->facts;
    int64_t framework_end =
        json_integer_at(json_object_get(capture->profiler_info, "end_info"), "collectionTimeEnd", 0);
    int64_t known = MAX(MAX(facts->start, facts->end), clamp_time(framework_end));
    return MIN(known ? known + MOST_DAYS_BEHIND_SESSION * (int64_t)86400000000000 : INT64_MAX, LATEST_TIME - 1);
}

void capture_finish_raw(struct capture *capture)
{
    capture_order_streams(capture);
    capture->latest_time = latest_time_of(capture);
    /* Damage can lie in what is not an input, such as a second PROF folder. */
    capture->fingerprint += identity_of(capture) + problems_include_damage(capture->problem_log);
}

bool capture_open(struct capture *capture, struct memory *memory, const struct capture_location *location,
                  struct error *error)
{
    *capture = (struct capture){.memory = memory,
                                .problem_log = problem_log_create(memory, folder_of_files(memory, location)),
                                .location = location,
                                .facts = {.rank = location->rank,
                                          .process_name = "",
                                          .host_name = "",
                                          .host_uid = "0",
                                          .host_mac = "",
                                          .cann_version = "",
                                          .torch_npu_version = "",
                                          .level = "",
                                          .end = NO_INTEGER,
                                          .metadata = json_object(),
                                          .clocks = json_object()},
                                .streams = ALLOCATE(memory, struct raw_stream, 0)};
    if (location->format) {
        bool is_open = location->format->open(capture, error);
        for (size_t i = 0; is_open && i < location->companion_count; i++)
            location->companions[i].format->accompany(capture, &location->companions[i]);
        return is_open;
    }
    struct listing listing;
    return list_searchable_folder(memory, location->path, &listing, error) &&
           error_set(error, "cannot read the folder %s: it was closed when the search reached it", location->path);
}

static void close_folder(const struct cann_folder *folder)
{
    json_decref(folder->info);
    json_decref(folder->sample);
}

void capture_close(struct capture *capture)
{
    close_folder(&capture->host);
    for (size_t i = 0; capture->devices && i < capture->facts.device_count; i++)
        close_folder(&capture->devices[i]);
    json_decref(capture->profiler_info);
    json_decref(capture->facts.metadata);
    json_decref(capture->facts.clocks);
}
