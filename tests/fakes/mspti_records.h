/* mspti's records as its header declares them: packed, and then padded to a multiple of 8. */
#ifndef TESTS_FAKES_MSPTI_RECORDS_H
#define TESTS_FAKES_MSPTI_RECORDS_H

#include <stdint.h>

#define RECORD struct __attribute__((packed, aligned(8)))

RECORD marker_record
{
    uint32_t kind, flag, source;
    uint64_t time, id;
    uint32_t pid_or_device, tid_or_stream;
    const char *name, *domain;
};

RECORD kernel_record
{
    uint32_t kind;
    uint64_t start, end;
    uint32_t device, stream;
    uint64_t correlation;
    const char *type, *name;
};

RECORD api_record
{
    uint32_t kind;
    uint64_t start, end;
    uint32_t pid, tid;
    uint64_t correlation;
    const char *name;
};

RECORD hccl_record
{
    uint32_t kind;
    uint64_t start, end;
    uint32_t device, stream;
    double bandwidth;
    const char *name, *communicator;
};

RECORD memory_record
{
    uint32_t kind, operation, memory_kind;
    uint64_t correlation, start, end, address, bytes;
    uint32_t pid, device, stream;
};

RECORD copy_record
{
    uint32_t kind, value_or_direction;
    uint64_t bytes, start, end;
    uint32_t device, stream;
    uint64_t correlation;
    uint8_t is_async;
};

RECORD external_record
{
    uint32_t kind, external_kind;
    uint64_t external_id, correlation;
};

RECORD communication_record
{
    uint32_t kind, data_type;
    uint64_t count;
    uint32_t device, stream;
    uint64_t start, end;
    const char *algorithm, *name, *communicator;
    uint64_t correlation;
};

#endif
