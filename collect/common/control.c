#include "collect/common/control.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/common/files.h"

static const char *const limit_files[] = {[LIMIT_STEPS] = "steps", [LIMIT_SIZE] = "size"};
static const char *const limit_reasons[] = {[LIMIT_STEPS] = "step limit", [LIMIT_SIZE] = "size limit"};

static int64_t later(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static void choose_directory(struct control *control)
{
    const struct session *session = control->session;
    if (session->directory_named || !control->settings.directory[0] ||
        !path_absolute(control->directory, session->working_directory, control->settings.directory))
        memcpy(control->directory, session->directory, sizeof(control->directory));
}

void control_init(struct control *control, const struct session *session, bool quiet)
{
    memset(control, 0, sizeof(*control));
    control->session = session;
    session_settings(session, &control->base);
    control->settings = control->base;
    control->armed = control->base.enable;
    control->file.path = session->config_path;
    control->file.quiet = quiet;
    choose_directory(control);
}

static bool announcement_path(const struct control *control, enum limit limit, char path[PATH_MAX])
{
    return format_text(path, PATH_MAX, "%s/.npucollect-%s.%s", control->directory, control->session->id,
                       limit_files[limit]);
}

static bool announced(const struct control *control, enum limit limit, int64_t now_ns)
{
    char path[PATH_MAX];
    char text[64];
    if (!announcement_path(control, limit, path) || read_small_file(path, text, sizeof(text)) <= 0)
        return false;
    char *rest = NULL;
    int64_t when_ns = strtoll(text, &rest, 10);
    int64_t grace_ns = strtoll(rest, NULL, 10);
    if (limit == LIMIT_SIZE) /* it counts the whole session */
        return when_ns >= control->session->start_ns;
    return when_ns >= control->opened_ns && now_ns - later(when_ns, control->last_step_ns) >= grace_ns;
}

void control_announce(struct control *control, enum limit limit, int64_t grace_ns)
{
    char path[PATH_MAX];
    char text[64];
    format_text(text, sizeof(text), "%" PRId64 " %" PRId64, wall_ns(), grace_ns);
    if (!control->by_request && announcement_path(control, limit, path))
        replace_file(path, text); /* on a full disk the others have stopped writing anyway */
    control_close(control, limit_reasons[limit]);
}

void control_remove_announcements(const struct control *control)
{
    char path[PATH_MAX];
    for (size_t limit = 0; limit < COUNT_OF(limit_files); limit++)
        if (announcement_path(control, limit, path))
            unlink(path);
}

static int64_t earliest_ns(const struct control *control)
{
    return control->session->start_ns + seconds_ns(control->base.delay);
}

static bool session_over(const struct control *control, int64_t now_ns)
{
    return control->base.duration > 0 && now_ns >= earliest_ns(control) + seconds_ns(control->base.duration);
}

static const char *reason_to_close(const struct control *control, int64_t now_ns)
{
    const struct settings *settings = &control->settings;
    if (settings->time_limit > 0 && now_ns >= control->opened_ns + seconds_ns(settings->time_limit))
        return "time limit";
    if (settings->max_size > 0 && announced(control, LIMIT_SIZE, now_ns))
        return limit_reasons[LIMIT_SIZE];
    if (control->by_request)
        return NULL;
    if (!settings->enable)
        return "switched off";
    if (session_over(control, now_ns))
        return "time limit";
    if (settings->step_limit == 0 || (settings->step_limit > 0 && announced(control, LIMIT_STEPS, now_ns)))
        return limit_reasons[LIMIT_STEPS];
    return NULL;
}

/* A process that starts late finds the capture under way, and must end it when the others do. */
static int64_t opening_time(const struct control *control, int64_t now_ns)
{
    int64_t asked_ns = later(earliest_ns(control), control->file.modified_ns);
    return control->polled || asked_ns > now_ns ? now_ns : asked_ns;
}

bool control_poll(struct control *control)
{
    struct settings next = control->base;
    bool changed = control->file.path[0] && settings_file_poll(&control->file, &next);
    if (changed) {
        if (control->by_request && control->settings.enable && !next.enable)
            control->by_request = false;
        control->settings = next;
        control->armed = next.enable && !control->open;
        if (!control->open)
            choose_directory(control);
    }
    int64_t now_ns = wall_ns();
    if (control->armed && now_ns >= earliest_ns(control)) {
        control->armed = false;
        control->open = true;
        control->opened_ns = opening_time(control, now_ns);
        choose_directory(control);
    }
    const char *reason = control->open ? reason_to_close(control, now_ns) : NULL;
    if (reason)
        control_close(control, reason);
    control->polled = true;
    return changed;
}

void control_open(struct control *control, const char *directory)
{
    control->armed = false;
    control->open = control->by_request = true;
    control->opened_ns = wall_ns();
    if (directory[0])
        format_text(control->directory, sizeof(control->directory), "%s", directory);
    else
        choose_directory(control);
}

void control_close(struct control *control, const char *reason)
{
    control->open = control->by_request = false;
    control->stop_reason = reason;
}

bool control_exhausted(const struct control *control)
{
    int64_t now_ns = wall_ns();
    if (control->open)
        return false;
    return session_over(control, now_ns) || (!control->armed && !control->file.path[0]) ||
           (control->base.max_size > 0 && announced(control, LIMIT_SIZE, now_ns));
}
