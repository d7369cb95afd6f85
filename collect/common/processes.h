/* What /proc says of this host's processes. */
#ifndef COLLECT_COMMON_PROCESSES_H
#define COLLECT_COMMON_PROCESSES_H

#include <sys/types.h>

/* The state letter of /proc/PID/stat, or 'Z' when there is no such process. */
char process_state(long pid, long *parent);

/* The ids of `job` and of its descendants of this moment, with commas between them; as many as fit. */
void list_processes(pid_t job, char *list, size_t size);

#endif
