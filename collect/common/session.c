#include "collect/common/session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/files.h"

/* Paths travel outside the JSON, because they need not be UTF-8. */
#define SESSION_VARIABLE "NPUCOLLECT_SESSION"
#define DIRECTORY_VARIABLE "NPUCOLLECT_OUTPUT"
#define WORKING_VARIABLE "NPUCOLLECT_WORKING_DIRECTORY"
#define CONFIG_VARIABLE "NPUCOLLECT_CONFIG"
#define SESSION_VERSION 1

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static uint64_t hash_text(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    return hash;
}

bool session_create(struct session *session, const char *directory, const char *config_path, struct failure *failure)
{
    *session = (struct session){.start_ns = wall_ns(), .directory_named = directory != NULL};
    format_text(session->id, sizeof(session->id), "%" PRIx64 "-%d", session->start_ns, (int)getpid());
    if (!getcwd(session->working_directory, sizeof(session->working_directory)))
        session->working_directory[0] = '\0';

    char fallback[PATH_MAX] = "profiling_data";
    const char *work_path = variable("ASCEND_WORK_PATH");
    if (!directory && work_path && !path_join(fallback, work_path, "profiling_data"))
        return FAIL(failure, "ASCEND_WORK_PATH: %s", strerror(errno));
    if (!path_absolute(session->directory, NULL, directory ? directory : fallback))
        return FAIL(failure, "the output folder: %s", strerror(errno));

    if (!config_path)
        config_path = variable(SERVICE_CONFIG_VARIABLE);
    if (config_path && !path_absolute(session->config_path, NULL, config_path))
        return FAIL(failure, "the settings file: %s", strerror(errno));
    session->options = json_object();
    session->metadata = json_object();
    return true;
}

bool session_export(const struct session *session)
{
    json_t *object =
        json_pack("{s:i, s:s, s:I, s:b, s:i, s:i, s:O, s:O}", "version", SESSION_VERSION, "id", session->id, "start_ns",
                  (json_int_t)session->start_ns, "directory_named", session->directory_named, "acl", session->acl,
                  "mspti", session->mspti, "options", session->options, "metadata", session->metadata);
    char *text = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
    bool exported = text && setenv(SESSION_VARIABLE, text, 1) == 0 &&
                    setenv(DIRECTORY_VARIABLE, session->directory, 1) == 0 &&
                    setenv(WORKING_VARIABLE, session->working_directory, 1) == 0 &&
                    setenv(CONFIG_VARIABLE, session->config_path, 1) == 0;
    free(text);
    json_decref(object);
    return exported;
}

static void copy_variable(char path[PATH_MAX], const char *name)
{
    const char *value = getenv(name);
    if (value)
        format_text(path, PATH_MAX, "%s", value);
}

bool session_import(struct session *session, struct failure *failure)
{
    if (!session_create(session, variable(DIRECTORY_VARIABLE), NULL, failure))
        return false;
    const char *text = variable(SESSION_VARIABLE);
    if (!text) {
        /* Processes that watch one settings file share their limits. */
        if (session->config_path[0])
            format_text(session->id, sizeof(session->id), "%" PRIx64, hash_text(session->config_path));
        return true;
    }
    json_t *object = json_loads(text, 0, NULL);
    json_t *options = NULL;
    json_t *metadata = NULL;
    const char *id = NULL;
    json_int_t start_ns = 0;
    int version = 0;
    int directory_named = 0;
    bool valid = json_unpack(object, "{s:i, s:s, s:I, s:b, s:i, s:i, s:o, s:o}", "version", &version, "id", &id,
                             "start_ns", &start_ns, "directory_named", &directory_named, "acl", &session->acl, "mspti",
                             &session->mspti, "options", &options, "metadata", &metadata) == 0 &&
                 version == SESSION_VERSION;
    if (valid) {
        format_text(session->id, sizeof(session->id), "%s", id);
        session->start_ns = start_ns;
        session->supervised = true;
        session->directory_named = directory_named;
        json_object_update(session->options, options);
        json_object_update(session->metadata, metadata);
        copy_variable(session->working_directory, WORKING_VARIABLE);
        copy_variable(session->config_path, CONFIG_VARIABLE);
    } else {
        session_free(session);
    }
    json_decref(object);
    return valid || FAIL(failure, SESSION_VARIABLE " comes from another release of npucollect than this library");
}

void session_settings(const struct session *session, struct settings *settings)
{
    struct failure checked_when_given;
    settings_defaults(settings);
    settings_apply(settings, session->options, &checked_when_given);
    settings->enable = session->supervised && !session->config_path[0];
}

enum device_mode session_device_mode(const struct session *session, const struct settings *settings)
{
    if (settings->device != DEVICE_AUTO)
        return settings->device;
    if (session->acl == AVAILABILITY_YES)
        return DEVICE_ACL;
    return session->mspti == AVAILABILITY_YES ? DEVICE_MSPTI : DEVICE_NONE;
}

void session_free(struct session *session)
{
    json_decref(session->options);
    json_decref(session->metadata);
    session->options = session->metadata = NULL;
}
