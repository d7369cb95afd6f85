#include "analyse/input/cann/anchors.h"

#include "analyse/base/json.h"
#include "analyse/model/table.h"

/* The frequency that stands for host stamps in monotonic ns. */
#define MONOTONIC_MHZ 1000

struct anchor {
    bool is_known;
    uint64_t monotonic, counter, counter_delay;
};

char *side_path(struct capture *capture, const struct cann_folder *folder, const char *name)
{
    if (folder->is_device)
        return memory_printf(capture->memory, "%s/%s.%u", folder->path, name, folder->device);
    return path_join(capture->memory, folder->path, name);
}

/* Finds a line such as "cntvct: 12". */
static bool find_number(const char *text, const char *key, uint64_t *value)
{
    for (const char *line = text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\r\n");
        if (!starts_with(line, key))
            continue;
        const char *rest = line + strlen(key) + strspn(line + strlen(key), " \t");
        if (*rest != ':')
            continue;
        rest += 1 + strspn(rest + 1, " \t");
        return parse_unsigned(rest, strspn(rest, "0123456789"), value);
    }
    return false;
}

static struct anchor read_anchor(struct capture *capture, const struct cann_folder *folder, const char *name,
                                 bool is_needed)
{
    struct anchor anchor = {0};
    struct buffer text = {.memory = capture->memory};
    char *path = side_path(capture, folder, name);
    bool exists = capture_read_text(capture, path, &text);
    /* The last number of a file that was cut may lack digits. */
    bool is_cut = exists && !ends_with(buffer_text(&text), "\n") && closed_size_of(capture, path) > text.length;
    while (is_cut && text.length && text.bytes[text.length - 1] != '\n')
        text.length--;
    anchor.is_known = exists && find_number(buffer_text(&text), "clock_monotonic_raw", &anchor.monotonic) &&
                      find_number(buffer_text(&text), "cntvct", &anchor.counter);
    if (anchor.is_known)
        find_number(buffer_text(&text), "cntvct_diff", &anchor.counter_delay);
    if (is_needed && (is_cut || !anchor.is_known))
        problems_raise(capture->problem_log, exists ? PROBLEM_invalid_side_file : PROBLEM_missing_side_file, 1, path);
    buffer_free(&text);
    anchor.monotonic = MIN(anchor.monotonic, LATEST_TIME / 4);
    return anchor.is_known ? anchor : (struct anchor){0};
}

/* The stamp in the first record of a kind that ages, and so belongs to the session; 0 if there is none. */
static uint64_t first_stamp(const struct capture *capture, const struct cann_folder *folder, const char *kind,
                            size_t offset)
{
    uint8_t bytes[32];
    for (const struct raw_stream *stream = capture->streams; stream < capture->streams + capture->stream_count;
         stream++)
        if (stream->folder == folder && !stream->is_unaging && text_equal(stream->kind, kind))
            return record_u64(slice_head(stream->slices, bytes, sizeof bytes), offset);
    return 0;
}

static uint64_t first_launch_stamp(const struct capture *capture)
{
    return first_stamp(capture, &capture->host, "compact.task_track", 16);
}

static double stated_host_mhz(const struct cann_folder *folder)
{
    return json_real_at(json_array_get(json_object_get(folder->info, "CPU"), 0), "Frequency", 0);
}

static double host_mhz_of(const struct cann_folder *folder)
{
    return stated_host_mhz(folder) >= 1e-3 ? stated_host_mhz(folder) : MONOTONIC_MHZ;
}

static void note_clock(struct capture *capture, const struct cann_folder *folder, double mhz, bool is_estimated)
{
    json_t *clock =
        json_pack("{sf sI}", "counter_mhz", mhz, "anchor_ns", (json_int_t)folder->sampler_clock.anchor_time);
    if (is_estimated)
        json_object_set_new(clock, "estimated", json_true());
    json_object_set_new(capture->facts.clocks, path_name(folder->path), clock);
}

static void set_host_side(struct cann_folder *folder, struct anchor anchor)
{
    double mhz = host_mhz_of(folder);
    int64_t sampled = clamp_time((int64_t)anchor.monotonic + folder->wall_offset);
    int64_t anchored = sampled + (int64_t)MIN((double)anchor.counter_delay * 1000 / mhz, 1e15);
    folder->host_clock = mhz == MONOTONIC_MHZ ? clock_anchored(0, folder->wall_offset, 0)
                                              : clock_anchored(anchor.counter, anchored, mhz);
    folder->torch_clock =
        clock_anchored(anchor.counter, sampled, stated_host_mhz(folder) > 0 ? stated_host_mhz(folder) : 100);
    folder->sampler_clock = clock_anchored(0, anchor.is_known ? anchored : folder->start, 1);
}

/* A device's folder has an anchor of the same host counter. Without any, the first launch marks the start. */
static void set_host_clocks(struct capture *capture)
{
    struct cann_folder *host = &capture->host;
    double mhz = host_mhz_of(host);
    struct anchor anchor = read_anchor(capture, host, "host_start.log", mhz != MONOTONIC_MHZ);
    for (size_t i = 0; !anchor.is_known && i < capture->facts.device_count; i++)
        anchor = read_anchor(capture, &capture->devices[i], "host_start.log", false);
    set_host_side(host, anchor);
    bool is_estimated = !anchor.is_known && mhz != MONOTONIC_MHZ;
    if (is_estimated) {
        uint64_t stamp = first_launch_stamp(capture);
        stamp = stamp ? stamp : first_stamp(capture, host, "api_event.data", 24);
        host->host_clock = clock_anchored(stamp, host->start, mhz);
    }
    note_clock(capture, host, mhz, is_estimated);
}

/* Without both halves of its anchor, a device is taken to have begun its first task when that was launched. */
static void set_device_clocks(struct capture *capture, struct cann_folder *folder)
{
    const struct chip *chip = capture->facts.chip;
    double mhz = json_real_at(json_array_get(json_object_get(folder->info, "DeviceInfo"), 0), "hwts_frequency", 0);
    bool has_frequency = mhz > 0;
    mhz = has_frequency ? mhz : chip->counter_mhz;
    struct anchor host = read_anchor(capture, folder, "host_start.log", true);
    struct anchor device = read_anchor(capture, folder, "dev_start.log", true);
    set_host_side(folder, host);
    folder->device_clock = clock_anchored(device.counter, folder->sampler_clock.anchor_time, mhz);
    folder->uptime_clock = clock_anchored(device.monotonic, folder->sampler_clock.anchor_time, 0);
    if (!host.is_known)
        folder->host_clock = capture->host.host_clock;
    if (!host.is_known || !device.is_known) {
        uint64_t task = first_stamp(capture, folder, chip->log == LOG_HWTS ? "hwts.data" : "stars_soc.data", 8);
        uint64_t launch = first_launch_stamp(capture);
        int64_t launched = launch ? clock_time(&capture->host.host_clock, launch) : 0;
        folder->device_clock = clock_anchored(task, MAX(launched, folder->start), mhz);
    }
    note_clock(capture, folder, mhz, !host.is_known || !device.is_known || !has_frequency);
}

void set_cann_clocks(struct capture *capture)
{
    set_host_clocks(capture);
    for (size_t i = 0; i < capture->facts.device_count; i++)
        set_device_clocks(capture, &capture->devices[i]);
}
