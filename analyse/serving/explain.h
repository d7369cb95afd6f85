/* Joins a server's batches with the device times that its workers' captures give, and explains each request by them. */
#ifndef SERVING_EXPLAIN_H
#define SERVING_EXPLAIN_H

#include "analyse/model/request_parts.h"

#define EXPLAINED_TABLES "service_schedule service_entry served_batch served_request entry_request"

/* Start with (struct device_times){{.memory = memory}}; the budget owns it. Of several ranks, the busiest counts. */
struct device_times {
    struct key_map places; /* by when the batch was scheduled */
    int64_t *busy;
    size_t capacity;
};

void device_times_add(struct device_times *times, const struct batch_device_time_table *of_worker);

/* The profile's budget owns the result. */
struct explanation explain_requests(const struct profile *profile, const struct device_times *times);

#endif
