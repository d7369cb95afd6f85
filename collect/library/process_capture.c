#include "collect/library/process_capture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/common/outcome.h"
#include "collect/library/acl.h"
#include "collect/library/devices.h"
#include "collect/library/identity.h"
#include "collect/library/mspti.h"
#include "collect/library/recorder.h"

static _Atomic pid_t folder_maker;

bool process_has_folder(void)
{
    return folder_maker == getpid();
}

static void write_device_failure(const struct process_capture *capture)
{
    const char *reason = json_string_value(json_array_get(json_object_get(capture->folder.manifest, "warnings"), 0));
    if (reason)
        outcome_write(capture->folder.path,
                      session_device_mode(capture->session, &capture->settings) == DEVICE_ACL ? "acl" : "mspti",
                      OUTCOME_FAILED, "%s", reason);
}

static void give_up_device(struct process_capture *capture, const struct failure *failure)
{
    say("warning: %s; the job goes on without NPU activity", failure->text);
    json_t *reason = json_string(failure->text);
    folder_list(&capture->folder, "warnings", reason ? reason : json_string("a reason that is not UTF-8"));
    folder_save(&capture->folder);
    write_device_failure(capture);
    capture->device = DEVICE_NONE;
}

static bool prepare_acl(const struct session *session, struct failure *failure)
{
    if (session->acl == AVAILABILITY_NO)
        return FAIL(failure, "CANN's profiling libraries cannot be loaded on this host");
    return devices_watch(failure);
}

void process_capture_begin(struct process_capture *capture, const struct control *control, unsigned cycle)
{
    *capture = (struct process_capture){.session = control->session, .settings = control->settings};
    folder_begin(&capture->folder, control, false, cycle);
    capture->device = session_device_mode(control->session, &control->settings);
    capture->lacks_mspti = capture->device == DEVICE_MSPTI && !mspti_usable();
    if (capture->lacks_mspti)
        capture->device = DEVICE_NONE;

    struct failure failure;
    if ((capture->device == DEVICE_ACL && !prepare_acl(control->session, &failure)) ||
        (capture->device == DEVICE_MSPTI && !mspti_start(control->session, &control->settings, &failure)))
        give_up_device(capture, &failure);
    if (capture->device == DEVICE_MSPTI)
        folder_list(&capture->folder, "sources", json_string("mspti"));
}

static json_t *take_identity(struct process_capture *capture)
{
    capture->identity_revision = identity_revision();
    return identity_describe(capture->folder.manifest);
}

bool process_capture_make_folder(struct process_capture *capture)
{
    if (capture->folder.path[0] || capture->folder_failed)
        return !capture->folder_failed;
    struct failure failure;
    json_t *metadata = take_identity(capture);
    capture->folder_failed = !folder_create(&capture->folder, metadata, &failure);
    json_decref(metadata);
    if (capture->folder_failed) {
        say("warning: %s; the job goes on without this capture", failure.text);
        return false;
    }
    folder_maker = getpid();
    stream_init(&capture->events, capture->folder.path, CAPTURE_EVENTS_FILE);
    stream_init(&capture->activities, capture->folder.path, CAPTURE_MSPTI_FILE);
    write_device_failure(capture);
    return true;
}

static void list_devices(struct process_capture *capture, uint64_t devices)
{
    if (!(devices & ~capture->listed_devices))
        return;
    capture->listed_devices |= devices;
    for (int device = 0; device < 64; device++)
        if (devices >> device & 1)
            folder_list(&capture->folder, "devices", json_integer(device));
    folder_save(&capture->folder);
}

static void write_device_outcome(const struct process_capture *capture, const char *source, const char *what)
{
    char list[MAX_DEVICES * 4] = "";
    for (int device = 0; device < MAX_DEVICES; device++) {
        char number[4];
        if (capture->listed_devices >> device & 1 && format_text(number, sizeof(number), "%d", device))
            append_item(list, sizeof(list), number);
    }
    outcome_write(capture->folder.path, source, OUTCOME_CAPTURED, "%s of device%s %s", what,
                  strchr(list, ',') ? "s" : "", list);
}

static void stop_acl(struct process_capture *capture)
{
    struct failure failure;
    if (capture->acl_devices && acl_stop(capture->folder.path, &failure))
        write_device_outcome(capture, "acl", "CANN's profile");
    else if (capture->acl_devices)
        give_up_device(capture, &failure);
    capture->acl_devices = 0;
}

static void start_acl(struct process_capture *capture, uint64_t devices)
{
    struct failure failure;
    if (!process_capture_make_folder(capture))
        return;
    if (!acl_start(&capture->settings, devices, capture->folder.path, capture->folder.parent, &failure)) {
        give_up_device(capture, &failure);
        return;
    }
    capture->acl_devices = devices;
    capture->acl_since_ns = steady_ns();
    folder_list(&capture->folder, "sources", json_string("acl"));
    list_devices(capture, devices);
}

bool process_capture_follow_devices(struct process_capture *capture, bool yielded)
{
    if (capture->lacks_mspti && devices_were_set()) {
        capture->lacks_mspti = false;
        give_up_device(capture, &(struct failure){"mspti does not work in a forked child; start the workers with "
                                                  "spawn, or use --device acl"});
    }
    /* A process that uses a device leaves a folder, if only to say why that is empty. */
    if (devices_were_set() && json_object_get(capture->folder.manifest, "warnings"))
        process_capture_make_folder(capture);
    if (capture->device != DEVICE_ACL)
        return true;
    int64_t limit_ns = seconds_ns(capture->settings.acl_time_limit);
    if (yielded || (limit_ns && capture->acl_since_ns && steady_ns() - capture->acl_since_ns >= limit_ns)) {
        stop_acl(capture);
        capture->device = DEVICE_NONE;
        return true;
    }
    uint64_t devices = devices_now();
    if (devices == capture->acl_devices)
        return true;
    stop_acl(capture);
    if (!devices || capture->device != DEVICE_ACL)
        return true;
    if (capture->acl_since_ns)
        return false;
    start_acl(capture, devices);
    return true;
}

static void drain(struct process_capture *capture)
{
    bool from_mspti = capture->device == DEVICE_MSPTI && !mspti_is_empty();
    if (from_mspti || !recorder_is_empty()) {
        bool on_disk = process_capture_make_folder(capture);
        recorder_drain(on_disk ? &capture->events : NULL);
        if (from_mspti) {
            mspti_drain(on_disk ? &capture->activities : NULL);
            list_devices(capture, mspti_devices());
        }
    }
    if (capture->folder.path[0] && capture->identity_revision != identity_revision()) {
        json_t *metadata = take_identity(capture);
        folder_save(&capture->folder);
        folder_save_metadata(&capture->folder, metadata);
        json_decref(metadata);
    }
}

void process_capture_flush(struct process_capture *capture)
{
    if (capture->device == DEVICE_MSPTI)
        mspti_flush();
    drain(capture);
}

static void judge_mspti(struct process_capture *capture)
{
    char count[64];
    format_text(count, sizeof(count), "%" PRIu64 " kernel%s", mspti_kernels(), PLURAL(mspti_kernels()));
    if (mspti_kernels())
        write_device_outcome(capture, "mspti", count);
    else if (!devices_were_set() || !process_capture_make_folder(capture))
        return;
    else if (mspti_is_preloaded())
        outcome_write(capture->folder.path, "mspti", OUTCOME_EMPTY, "a device was set, but mspti reported no kernel");
    else
        give_up_device(capture, &(struct failure){"mspti reported no kernel. Its releases before March 2026 report "
                                                  "none unless they are preloaded: add --device mspti to npucollect"});
}

/* Where there is a supervisor, it tells this once for all of the job's processes. */
static void tell_silence(const struct process_capture *capture)
{
    const char *source = capture->device == DEVICE_ACL ? "acl" : "mspti";
    static const char reason[] = "the process used no NPU device while capture was on";
    if (capture->device == DEVICE_NONE || !capture->folder.path[0] ||
        outcome_read(capture->folder.path, source).state != OUTCOME_NONE)
        return;
    say("warning: %s gave nothing: %s", source, reason);
    outcome_write(capture->folder.path, source, OUTCOME_EMPTY, reason);
}

void process_capture_end(struct process_capture *capture, const char *reason)
{
    drain(capture); /* first, in case the vendor's library hangs */
    stop_acl(capture);
    if (capture->device == DEVICE_MSPTI)
        mspti_stop();
    drain(capture);
    if (capture->device == DEVICE_MSPTI)
        judge_mspti(capture);
    if (!capture->session->supervised)
        tell_silence(capture);
    if (capture->events.size)
        outcome_write(capture->folder.path, "spans", OUTCOME_CAPTURED, "the program's own marks");
    stream_finish(&capture->events);
    stream_finish(&capture->activities);
    folder_end(&capture->folder, reason);
}
