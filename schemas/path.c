#include "schemas/path.h"

const struct enumerator DEPENDENCY_KINDS[] = {{AFTER_THREAD, "thread"},
                                              {AFTER_HAND_OVER, "hand_over"},
                                              {AFTER_DEQUEUE, "dequeue"},
                                              {AFTER_STREAM, "stream"},
                                              {AFTER_EVENT, "event"},
                                              {AFTER_GRAPH, "graph"},
                                              {AFTER_SYNC, "sync"},
                                              {AFTER_STEP, "step"},
                                              {AFTER_ENQUEUE, "enqueue"},
                                              {AFTER_LAUNCH, "launch"},
                                              {AFTER_FULL_QUEUE, "full_queue"},
                                              {AFTER_FULL_STREAM, "full_stream"},
                                              {0}};

const struct enumerator WORK_KINDS[] = {{WORK_HOST, "host"},
                                        {WORK_GC, "gc"},
                                        {WORK_PAUSE, "pause"},
                                        {WORK_LAUNCH, "launch"},
                                        {WORK_LATENCY, "latency"},
                                        {WORK_KERNEL, "kernel"},
                                        {WORK_AI_CPU, "ai_cpu"},
                                        {WORK_COPY, "copy"},
                                        {WORK_OTHER_TASK, "other_task"},
                                        {WORK_COLLECTIVE, "collective"},
                                        {WORK_LINK, "link"},
                                        {WORK_ABSENT_PEER, "absent_peer"},
                                        {WORK_BUBBLE, "bubble"},
                                        {WORK_UNKNOWN, "unknown"},
                                        {0}};

const struct enumerator PATH_KINDS[] = {{PATH_HOST, "host"},
                                        {PATH_LAUNCH, "launch"},
                                        {PATH_KERNEL, "kernel"},
                                        {PATH_COPY, "copy"},
                                        {PATH_COMMUNICATION, "communication"},
                                        {PATH_UNKNOWN, "unknown"},
                                        {0}};

const struct enumerator GAIN_BASES[] = {{GAIN_BOUND, "upper_bound"}, {GAIN_REPLAYED, "replay"}, {0}};
