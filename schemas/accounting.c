#include "schemas/accounting.h"

const struct enumerator STEP_PARTS[] = {{PART_COMPUTE, "compute"},
                                        {PART_PEER_WAIT, "waiting for a peer"},
                                        {PART_COMMUNICATION, "other communication"},
                                        {PART_COPY, "copies"},
                                        {PART_IDLE, "device idle"},
                                        {0}};

const char *const PART_KEYS[PART_COUNT] = {"compute_ms", "peer_wait_ms", "communication_ms", "copy_ms", "idle_ms"};

const struct enumerator IDLE_STAGES[] = {{STAGE_HOST, "host"},
                                         {STAGE_GC, "gc"},
                                         {STAGE_QUEUE, "queue"},
                                         {STAGE_LAUNCH, "launch"},
                                         {STAGE_DEVICE, "device"},
                                         {STAGE_UNKNOWN, "unknown"},
                                         {STAGE_OTHER_DEVICE, "other_device"},
                                         {0}};

const struct enumerator EXCHANGES[] = {
    {EXCHANGE_COLLECTIVE, "collective"}, {EXCHANGE_SEND, "send"}, {EXCHANGE_RECEIVE, "receive"}, {0}};

const struct enumerator STEP_FATES[] = {{STEP_COUNTED, "counted"}, {STEP_EMPTY, "empty"},           {STEP_CUT, "cut"},
                                        {STEP_LOST, "lost"},       {STEP_SLOW_START, "slow_start"}, {0}};
