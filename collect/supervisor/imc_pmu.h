/* Finds the memory controllers' traffic events in sysfs: Intel client and Xeon, Kunpeng, and AMD Zen. */
#ifndef COLLECT_SUPERVISOR_IMC_PMU_H
#define COLLECT_SUPERVISOR_IMC_PMU_H

#include <stdint.h>

#include "collect/common/message.h"
#include "schemas/capture_format.h"

#define IMC_MAX_EVENTS 512

/* One counter to open: an event on one CPU of its PMU's mask. */
struct imc_event {
    char part[96]; /* such as "uncore_imc_0@28" */
    enum capture_imc_role role;
    uint32_t type;
    uint64_t config[3];
    int cpu;
    uint64_t bytes_per_count;
};

/* Returns their number, in a fixed order, or 0 with a reason. A second view of the same traffic is left out. */
size_t imc_find_events(const char *sysroot, struct imc_event events[IMC_MAX_EVENTS], struct failure *failure);

#endif
