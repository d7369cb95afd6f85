/*
 * What is fixed for one run of npucollect. The supervisor hands it to every process of the job in the environment,
 * and each of them works out for itself when to capture, so the job never depends on the supervisor being alive.
 */
#ifndef COLLECT_COMMON_SESSION_H
#define COLLECT_COMMON_SESSION_H

#include "collect/common/settings.h"

#define SERVICE_CONFIG_VARIABLE "SERVICE_PROF_CONFIG_PATH"

/* What a probe found out about a vendor library. */
enum availability { AVAILABILITY_UNKNOWN, AVAILABILITY_YES, AVAILABILITY_NO };

struct session {
    char id[40];
    int64_t start_ns;
    bool supervised;
    char directory[PATH_MAX];         /* absolute */
    bool directory_named;             /* by -o, which wins over the settings file's prof_dir */
    char working_directory[PATH_MAX]; /* what a relative prof_dir starts from */
    char config_path[PATH_MAX];       /* empty without a settings file */
    int acl, mspti;                   /* enum availability */
    json_t *options;                  /* settings from the command line, by key */
    json_t *metadata;
};

/* A new session. `directory` and `config_path` may be NULL for their defaults. */
bool session_create(struct session *session, const char *directory, const char *config_path, struct failure *failure);

/* Puts the session into this process's environment. */
bool session_export(const struct session *session);

/* The session of the environment, or a new one when there is none. */
bool session_import(struct session *session, struct failure *failure);

/* The defaults, changed by the command line. */
void session_settings(const struct session *session, struct settings *settings);

/* The mode that these settings come to on this host. */
enum device_mode session_device_mode(const struct session *session, const struct settings *settings);

void session_free(struct session *session);

#endif
