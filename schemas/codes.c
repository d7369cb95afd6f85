#include "schemas/codes.h"

#include "schemas/accounting.h"

/* clang-format off */
const struct enumerator TASK_KIND_NAMES[] = {
    {TASK_AICORE, "aicore"}, {TASK_AIVEC, "aivec"}, {TASK_MIX_AIC, "mix_aic"}, {TASK_MIX_AIV, "mix_aiv"},
    {TASK_SIMT, "simt"}, {TASK_AICPU, "aicpu"}, {TASK_OTHER_KERNEL, "other_kernel"},
    {TASK_STARS_COMMON, "stars_common"}, {TASK_FFTS_PLUS, "ffts_plus"}, {TASK_COPY, "copy"},
    {TASK_PROFILING_SWITCH, "profiling_switch"}, {TASK_OTHER, "other"}, {0}};

const struct enumerator STEP_SOURCES[] = {
    {STEP_SOURCE_MARK, "mark"}, {STEP_SOURCE_COLLECTOR, "collector"}, {STEP_SOURCE_GRAPH, "graph"},
    {STEP_SOURCE_SERVICE, "service"}, {STEP_SOURCE_REPETITION, "repetition"}, {0}};

const struct enumerator STEP_CLASSES[] = {
    {CLASS_OTHER, "other"}, {CLASS_TRAIN, "train"}, {CLASS_PREFILL, "prefill"}, {CLASS_DECODE, "decode"},
    {CLASS_MIXED, "mixed"}, {CLASS_DUMMY, "dummy"}, {0}};

const struct enumerator DIRECTIONS[] = {
    {DIRECTION_NONE, "none"}, {DIRECTION_OUT, "send"}, {DIRECTION_IN, "receive"}, {DIRECTION_BOTH, "both"}, {0}};

const struct enumerator SYNC_KINDS[] = {
    {SYNC_NONE, "none"}, {SYNC_EVENT_RECORD, "event_record"}, {SYNC_EVENT_WAIT, "event_wait"},
    {SYNC_NOTIFY_RECORD, "notify_record"}, {SYNC_NOTIFY_WAIT, "notify_wait"}, {0}};

const struct enumerator SHAPE_SOURCES[] = {
    {SHAPES_UNKNOWN, "unknown"}, {SHAPES_OF_KERNEL, "kernel"}, {SHAPES_OF_OPERATOR, "operator"}, {0}};

const struct enumerator QUEUE_CATEGORIES[] = {
    {ENQUEUE_START, "enqueue_start"}, {ENQUEUE_END, "enqueue_end"}, {DEQUEUE_START, "dequeue_start"},
    {DEQUEUE_END, "dequeue_end"}, {0}};

const struct enumerator MEMORY_EVENT_KINDS[] = {
    {MEMORY_ALLOCATE, "allocate"}, {MEMORY_FREE, "free"}, {MEMORY_RETURN, "return"}, {MEMORY_INVALID, "invalid"}, {0}};

const struct enumerator SLOWDOWN_KINDS[] = {
    {SLOWDOWN_AI_CPU, "ai_cpu"}, {SLOWDOWN_FREQUENCY, "frequency"}, {SLOWDOWN_NETWORK, "network"},
    {SLOWDOWN_MEMORY, "memory"}, {SLOWDOWN_FUSED_WAIT, "fused_wait"},
    {SLOWDOWN_BETWEEN_PASSES, "between_passes"}, {0}};

const struct enumerator COST_KINDS[] = {
    {COST_KERNEL, "kernel"}, {COST_OPERATOR, "operator"}, {COST_SHAPE, "shape"}, {COST_HOST, "host"},
    {COST_CLASS, "class of work"}, {COST_MODULE, "module"}, {COST_CALL, "called operator"},
    {COST_HOST_CALL, "host, by called operator"}, {0}};
/* clang-format on */
