/*
 * The memory controller's free-running counters on Intel client chips, read through /dev/mem. On any other chip the
 * same address is something else, so nothing is mapped unless the host bridge is a known one.
 */
#ifndef COLLECT_SUPERVISOR_IMC_MMIO_H
#define COLLECT_SUPERVISOR_IMC_MMIO_H

#include <stdint.h>

#include "collect/common/message.h"
#include "schemas/capture_format.h"

/* Maps the registers read-only for the life of the process. NULL with a reason. */
const volatile uint32_t *imc_mmio_map(const char *sysroot, struct failure *failure);

/* 64-byte lines, modulo 2^32. There is no register for CAPTURE_IMC_BOTH. */
uint32_t imc_mmio_read(const volatile uint32_t *registers, enum capture_imc_role role);

#endif
