#include "collect/library/process_capture.h"

#include <stdlib.h>
#include <string.h>

#include "collect/common/vendor.h"
#include "collect/library/acl.h"
#include "collect/library/identity.h"
#include "collect/library/mspti.h"
#include "collect/library/recorder.h"

static void give_up_device(struct process_capture *capture, const struct failure *failure)
{
    say("warning: %s; the job goes on without NPU activity", failure->text);
    folder_list(&capture->folder, "warnings", json_string(failure->text));
    folder_save(&capture->folder);
    capture->device = DEVICE_NONE;
}

static bool prepare_acl(const struct session *session, void (*device_changed)(void), struct failure *failure)
{
    if (session->acl == AVAILABILITY_NO)
        return FAIL(failure, "CANN's profiling libraries cannot be loaded on this host");
    return acl_watch_devices(device_changed, failure);
}

void process_capture_begin(struct process_capture *capture, const struct control *control, unsigned cycle,
                           void (*device_changed)(void))
{
    *capture = (struct process_capture){.session = control->session, .settings = control->settings};
    folder_begin(&capture->folder, control, false, cycle);
    capture->device = session_device_mode(control->session, &control->settings);
    if (capture->device == DEVICE_MSPTI && !mspti_usable())
        capture->device = DEVICE_NONE;

    struct failure failure;
    if ((capture->device == DEVICE_ACL && !prepare_acl(control->session, device_changed, &failure)) ||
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
    stream_init(&capture->events, capture->folder.path, CAPTURE_EVENTS_FILE);
    stream_init(&capture->activities, capture->folder.path, CAPTURE_MSPTI_FILE);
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

static void stop_acl(struct process_capture *capture)
{
    struct failure failure;
    if (capture->acl_devices && !acl_stop(&failure))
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
    if (capture->device != DEVICE_ACL)
        return true;
    int64_t limit_ns = seconds_ns(capture->settings.acl_time_limit);
    if (yielded || (limit_ns && capture->acl_since_ns && steady_ns() - capture->acl_since_ns >= limit_ns)) {
        stop_acl(capture);
        capture->device = DEVICE_NONE;
        return true;
    }
    uint64_t devices = acl_devices();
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

void process_capture_end(struct process_capture *capture, const char *reason)
{
    drain(capture); /* first, in case the vendor's library hangs */
    stop_acl(capture);
    if (capture->device == DEVICE_MSPTI)
        mspti_stop();
    drain(capture);
    stream_finish(&capture->events);
    stream_finish(&capture->activities);
    folder_end(&capture->folder, reason);
}
