#include "analyse/input/service/open.h"

#include "analyse/input/service/files.h"
#include "analyse/model/table.h"

/* The hosts of one server start and stop recording within this time of each other, by their own clocks. */
#define SLACK_BETWEEN_HOSTS ((int64_t)60 * 1000000000)

void recognise_service_folder(struct folder_survey *folder)
{
    /* Where another format has claimed the folder, the files are offered one by one, and gathered later. */
    if (folder->claims.count)
        return;
    struct capture_location location = survey_location(folder);
    for (size_t i = 0; i < folder->listing.count; i++) {
        const char *name = folder->listing.names[i];
        if (folder->is_taken[i] || !parse_service_name(name, &(struct service_name){0}))
            continue;
        folder->is_taken[i] = true;
        location_add_file(folder->memory, &location, path_join(folder->memory, folder->path, name));
    }
    if (location.file_count)
        survey_claim(folder, CONFIDENCE_RAW, location);
}

enum confidence recognise_service_file(struct memory *memory, const struct file_head *head,
                                       struct capture_location *location)
{
    (void)memory;
    (void)location;
    return parse_service_name(head->path, &(struct service_name){0}) ? CONFIDENCE_RAW : CONFIDENCE_NONE;
}

bool is_server(const struct capture_location *location)
{
    return location->format && location->format->open == open_server;
}

static struct interval widest(struct interval a, struct interval b)
{
    return (struct interval){MIN(a.start, b.start), MAX(a.end, b.end)};
}

static struct interval window_of(const struct capture_location *location)
{
    struct interval window = {INT64_MAX, 0};
    for (size_t i = 0; i < location->file_count; i++)
        window = widest(window, outline_service_file(location->files[i]).window);
    return window;
}

static bool same_span(struct text_span a, struct text_span b)
{
    return span_length(a) == span_length(b) && memcmp(a.at, b.at, span_length(a)) == 0;
}

static bool same_folder(const char *a, const char *b)
{
    return same_span((struct text_span){a, path_name(a)}, (struct text_span){b, path_name(b)});
}

/* Two runs on one host follow each other, and a copy has the same processes. */
static bool ran_together(const struct capture_location *a, struct interval in_a, const struct capture_location *b,
                         struct interval in_b)
{
    int64_t slack = SLACK_BETWEEN_HOSTS;
    for (size_t i = 0; i < a->file_count; i++) {
        for (size_t j = 0; j < b->file_count; j++) {
            struct service_name left, right;
            parse_service_name(a->files[i], &left);
            parse_service_name(b->files[j], &right);
            if (same_span(left.host, right.host) && left.pid == right.pid)
                return false;
            slack = same_span(left.host, right.host) ? 0 : slack;
        }
    }
    return same_folder(a->files[0], b->files[0]) || (in_a.start - slack <= in_b.end && in_b.start - slack <= in_a.end);
}

static void merge_folders(struct memory *memory, struct capture_locations *locations)
{
    struct interval *windows = ALLOCATE(memory, struct interval, locations->count);
    size_t kept = 0;
    for (size_t i = 0; i < locations->count; i++) {
        struct capture_location location = locations->items[i];
        struct interval window = is_server(&location) ? window_of(&location) : (struct interval){0};
        size_t same = is_server(&location) ? 0 : kept;
        while (same < kept && !(is_server(&locations->items[same]) &&
                                ran_together(&locations->items[same], windows[same], &location, window)))
            same++;
        if (same == kept) {
            windows[kept] = window;
            locations->items[kept++] = location;
            continue;
        }
        windows[same] = widest(windows[same], window);
        for (size_t file = 0; file < location.file_count; file++)
            location_add_file(memory, &locations->items[same], location.files[file]);
    }
    locations->count = kept;
    memory_free(memory, windows);
}

void gather_servers(struct memory *memory, struct capture_locations *locations)
{
    merge_folders(memory, locations);
    struct capture_locations servers = {0};
    size_t others = 0;
    for (size_t i = 0; i < locations->count; i++) {
        if (is_server(&locations->items[i]))
            locations_add(memory, &servers, locations->items[i]);
        else
            locations->items[others++] = locations->items[i];
    }
    for (size_t i = 0; i < others; i++) {
        locations->items[i].companions = servers.items;
        locations->items[i].companion_count = servers.count;
    }
    for (size_t i = 0; i < servers.count; i++)
        locations->items[others + i] = servers.items[i];
}

static void add_database(struct capture *capture, const char *path, uint64_t number)
{
    uint64_t size = 0;
    const char *log = memory_printf(capture->memory, "%s-wal", path);
    capture_add_slice(capture, KIND_SERVICE_DB, NULL, false, path, number);
    if (file_size(log) && capture_note_input(capture, log, &size))
        capture->raw_bytes += size;
    capture->facts.traits |= TRAIT_SERVICE_RECORDS;
}

bool open_server(struct capture *capture, struct error *error)
{
    const struct capture_location *location = capture->location;
    size_t readable = 0;
    for (size_t i = 0; i < location->file_count; i++) {
        if (db_is_readable(location->files[i], error))
            add_database(capture, location->files[i], readable++);
        else
            problems_raise(capture->problem_log, PROBLEM_unreadable_file, 1, location->files[i]);
    }
    struct service_name name;
    parse_service_name(location->files[0], &name);
    struct interval window = window_of(location);
    capture->facts.traits |= TRAIT_SERVER;
    capture->facts.host_name = memory_printf(capture->memory, "%.*s", (int)span_length(name.host), name.host.at);
    capture->facts.pid = name.pid;
    if (window.end) {
        capture->facts.start = window.start;
        capture->facts.end = window.end;
    }
    return readable;
}

static bool is_database_of(const char *path, const struct facts *facts)
{
    struct service_name name;
    parse_service_name(path, &name);
    if (!name.pid || name.pid != facts->pid || (*facts->host_name && !span_is(name.host, facts->host_name)))
        return false;
    struct interval window = outline_service_file(path).window;
    return window.end > facts->start && (facts->end == NO_INTEGER || window.start < facts->end);
}

void accompany_worker(struct capture *capture, const struct capture_location *server)
{
    size_t own = 0, count = 0;
    while (own < server->file_count && !is_database_of(server->files[own], &capture->facts))
        own++;
    if (own == server->file_count || capture->facts.traits & TRAIT_SERVICE_RECORDS)
        return;
    capture->facts.traits |= TRAIT_SERVER_WORKER;
    add_database(capture, server->files[own], count++);
    for (size_t i = 0; i < server->file_count; i++)
        if (i != own && outline_service_file(server->files[i]).schedules)
            add_database(capture, server->files[i], count++);
}
