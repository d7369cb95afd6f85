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

const struct enumerator STEP_FATES[] = {{STEP_COUNTED, "counted"},
                                        {STEP_EMPTY, "empty"},
                                        {STEP_CUT, "cut"},
                                        {STEP_LOST, "lost"},
                                        {STEP_SLOW_START, "slow_start"},
                                        {STEP_OTHER_CLASS, "other_class"},
                                        {0}};

const struct enumerator FINDING_KINDS[] = {{FINDING_LATE_RANK, "late_rank"},
                                           {FINDING_SLOW_LINK, "slow_link"},
                                           {FINDING_SLOW_KERNELS, "slow_kernels"},
                                           {FINDING_UNEVEN_LOAD, "uneven_load"},
                                           {FINDING_LATE_START, "late_start"},
                                           {FINDING_UNTRACED_WAIT, "untraced_wait"},
                                           {FINDING_HOST_BOUND, "host_bound"},
                                           {FINDING_DEVICE_GAPS, "device_gaps"},
                                           {FINDING_UNEXPLAINED_IDLE, "unexplained_idle"},
                                           {FINDING_DEVICES_TAKE_TURNS, "devices_take_turns"},
                                           {FINDING_GC_PAUSE, "gc_pause"},
                                           {FINDING_PIPELINE_BUBBLE, "pipeline_bubble"},
                                           {FINDING_EXPOSED_COMMUNICATION, "exposed_communication"},
                                           {FINDING_AI_CPU_KERNELS, "ai_cpu_kernels"},
                                           {FINDING_FREQUENCY_DROP, "frequency_drop"},
                                           {FINDING_NETWORK_CONGESTION, "network_congestion"},
                                           {FINDING_MEMORY_BANDWIDTH, "memory_bandwidth"},
                                           {FINDING_PREFILL_STALL, "prefill_stall"},
                                           {FINDING_KV_CACHE_FULL, "kv_cache_full"},
                                           {FINDING_FUSED_WAIT, "fused_wait"},
                                           {FINDING_KERNEL_BOUND, "kernel_bound"},
                                           {FINDING_MEMORY_LEAK, "memory_leak"},
                                           {FINDING_UNBALANCED_STAGES, "unbalanced_stages"},
#define RULE(id, ...) {FINDING_ADVICE + RULE_##id, #id},
#include "schemas/advice.def"
#undef RULE
                                           {0}};
