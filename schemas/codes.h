/* The meaning of the small integers in the tables. */
#ifndef SCHEMAS_CODES_H
#define SCHEMAS_CODES_H

#include "schemas/enumerations.h"

enum api_level { LEVEL_RUNTIME = 5000, LEVEL_HCCL = 5500, LEVEL_NODE = 10000, LEVEL_MODEL = 15000, LEVEL_ACL = 20000 };

enum api_role {
    API_LAUNCH = 1 << 0,     /* a node's launch */
    API_NO_KERNELS = 1 << 1, /* a node whose tasks are not kernels of its own */
    API_MASTER = 1 << 2,     /* a collective's tasks on the main stream */
    API_EVENT = 1 << 3,      /* records or waits for an event */
    API_MODEL_LOAD = 1 << 4,
};

/* The kernels come first. */
enum task_kind {
    TASK_AICORE,
    TASK_AIVEC,
    TASK_MIX_AIC,
    TASK_MIX_AIV,
    TASK_SIMT,
    TASK_AICPU,
    TASK_OTHER_KERNEL,
    TASK_STARS_COMMON,
    TASK_FFTS_PLUS,
    TASK_COPY,
    TASK_PROFILING_SWITCH,
    TASK_OTHER,
};

enum core_type {
    CORE_CUBE = 0,
    CORE_AI_CPU = 1,
    CORE_VECTOR = 2,
    CORE_WRITE_BACK = 3,
    CORE_MIX_AIC = 4,
    CORE_MIX_AIV = 5,
    CORE_FFTS_PLUS = 6,
    CORE_COMMUNICATION = 9,
    CORE_INVALID = 11,
    CORE_HCCL_AI_CPU = 256,
};

enum kernel_role {
    KERNEL_LISTED = 1 << 0,   /* has a row among the kernels */
    KERNEL_COMPUTES = 1 << 1, /* counts as computing in the overlap analysis */
    KERNEL_ON_CUBE = 1 << 2,  /* its core type is exactly AI_CORE */
};

enum core_side { SIDE_CUBE, SIDE_VECTOR, SIDE_COUNT };

enum pmu_part {
    PMU_TASK,       /* the whole of a kernel that runs on one side */
    PMU_MIX_MAIN,   /* the leading side of a mix kernel */
    PMU_MIX_BLOCK,  /* one block of the other side */
    PMU_MIX_SECOND, /* the whole other side */
};

/* Who says where the steps are. */
enum step_source {
    STEP_SOURCE_MARK,       /* PyTorch's ProfilerStep ranges, or an export's record of them */
    STEP_SOURCE_COLLECTOR,  /* the program's calls to npucollect */
    STEP_SOURCE_GRAPH,      /* the marks around each run of a compiled graph */
    STEP_SOURCE_SERVICE,    /* an inference server's records of its batches */
    STEP_SOURCE_REPETITION, /* nobody: the kernels repeat */
};

/* What a step does. Steps of different classes are never averaged or compared. */
enum step_class {
    CLASS_OTHER, /* nothing tells */
    CLASS_TRAIN,
    CLASS_PREFILL,
    CLASS_DECODE,
    CLASS_MIXED, /* prefills and decodes in one batch */
    CLASS_DUMMY, /* a replica without requests keeps its peers company */
    STEP_CLASS_COUNT
};

/* Which way the data of a collective goes, if it is between two ranks. */
enum direction { DIRECTION_NONE, DIRECTION_OUT, DIRECTION_IN, DIRECTION_BOTH };
/* Events order the streams of a device; notifies order those of collectives and graphs, also across devices. */
enum sync_kind { SYNC_NONE, SYNC_EVENT_RECORD, SYNC_EVENT_WAIT, SYNC_NOTIFY_RECORD, SYNC_NOTIFY_WAIT };
enum shape_source { SHAPES_UNKNOWN, SHAPES_OF_KERNEL, SHAPES_OF_OPERATOR };

enum queue_category { ENQUEUE_START, ENQUEUE_END, DEQUEUE_START, DEQUEUE_END };
enum memory_event_kind { MEMORY_ALLOCATE, MEMORY_FREE, MEMORY_RETURN, MEMORY_INVALID };
enum overlap_track { OVERLAP_COMPUTING, OVERLAP_COMMUNICATION, OVERLAP_EXPOSED, OVERLAP_FREE, OVERLAP_TRACK_COUNT };
enum comm_transport { COMM_RDMA, COMM_HCCS, COMM_PCIE, COMM_SDMA, COMM_SIO, COMM_TRANSPORT_COUNT };

enum hccl_link { LINK_ON_CHIP = 0, LINK_HCCS = 1, LINK_PCIE = 2, LINK_ROCE = 3, LINK_SIO = 4, LINK_HCCS_SW = 5 };
enum hccl_transport { TRANSPORT_SDMA = 0, TRANSPORT_RDMA = 1 };
enum hccl_rdma { RDMA_SEND_PAYLOAD = 1 };
/* In every HCCL enumeration. */
enum hccl_placeholder { HCCL_NOT_AVAILABLE = 65534, HCCL_INVALID = 65535 };

/* Our names for these codes. */
extern const struct enumerator TASK_KIND_NAMES[], STEP_SOURCES[], DIRECTIONS[], SYNC_KINDS[], SHAPE_SOURCES[];
extern const struct enumerator QUEUE_CATEGORIES[], MEMORY_EVENT_KINDS[], SLOWDOWN_KINDS[], COST_KINDS[], STEP_CLASSES[];

/* A higher number of an HBM stack or an LLC slice is damage. */
#define MOST_MEMORY_PARTS 256
#define OTHER_COPY_DIRECTION 65535
#define FIRST_MARKER_CONNECTION 4000000001

/* The sort index of each process of the trace, which is also part of its pid. */
enum layer_index {
    LAYER_GC = 1,
    LAYER_SPANS = 2,
    LAYER_PERF = 3,
    LAYER_HOST_COUNTERS = 4,
    LAYER_DEVICE_MEMORY = 5,
    LAYER_MARKERS = 6,
    LAYER_CANN = 7,
    LAYER_REQUESTS = 8,
    LAYER_CPU_USAGE = 9,
    LAYER_MEMORY_USAGE = 10,
    LAYER_NETWORK_USAGE = 11,
    LAYER_DISK_USAGE = 12,
    LAYER_OS_CALLS = 13,
    LAYER_HARDWARE = 14,
    LAYER_FREQUENCY = 15,
    LAYER_COMMUNICATION = 16,
    LAYER_MEMORY = 17,
    LAYER_DDR = 18,
    LAYER_ACCELERATORS = 19,
    LAYER_HCCS = 20,
    LAYER_NIC = 21,
    LAYER_ROCE = 22,
    LAYER_PCIE = 23,
    LAYER_HBM = 24,
    LAYER_SOC = 25,
    LAYER_LLC = 27,
    LAYER_SIO = 28,
    LAYER_QOS = 29,
    LAYER_BATCHES = 30,
    LAYER_OVERLAP = 31,
};

#endif
