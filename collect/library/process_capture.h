/*
 * One folder's worth of this process's capture: the device source, the streams and the manifest. The folder is made
 * when there is first something to put in it. A failure is a warning, kept in the folder too, and never more.
 *
 * For the library's thread.
 */
#ifndef COLLECT_LIBRARY_PROCESS_CAPTURE_H
#define COLLECT_LIBRARY_PROCESS_CAPTURE_H

#include "collect/common/folder.h"
#include "collect/common/stream.h"

struct process_capture {
    const struct session *session;
    struct settings settings; /* as they were at the start */
    struct folder folder;
    bool folder_failed;
    struct stream events;
    struct stream activities;
    enum device_mode device; /* DEVICE_NONE once it has failed or reached its own time limit */
    bool lacks_mspti;        /* a forked child, which is told so if it sets a device */
    uint64_t acl_devices;    /* those being profiled */
    uint64_t listed_devices;
    int64_t acl_since_ns;
    unsigned identity_revision;
};

void process_capture_begin(struct process_capture *capture, const struct control *control, unsigned cycle);

bool process_capture_make_folder(struct process_capture *capture);

/*
 * Starts or stops ACL profiling to match the devices that are set. False when it must start again, which takes a new
 * capture because each has one PROF folder.
 */
bool process_capture_follow_devices(struct process_capture *capture, bool yielded);

/* Whether this process has made any folder. For any thread. */
bool process_has_folder(void);

/* Moves what is queued to disk. */
void process_capture_flush(struct process_capture *capture);

void process_capture_end(struct process_capture *capture, const char *reason);

#endif
