#include "schemas/kernels.h"

const struct enumerator PHASES[] = {{PHASE_OTHER, "other"},         {PHASE_FORWARD, "forward"},
                                    {PHASE_BACKWARD, "backward"},   {PHASE_RECOMPUTATION, "recomputation"},
                                    {PHASE_OPTIMIZER, "optimizer"}, {0}};

const struct enumerator PRECISIONS[] = {{PRECISION_UNKNOWN, "unknown"},
                                        {PRECISION_16_BITS, "16 bits"},
                                        {PRECISION_FP32, "FP32"},
                                        {PRECISION_HF32, "HF32"},
                                        {PRECISION_INT8, "INT8"},
                                        {PRECISION_INT4, "INT4"},
                                        {0}};

const struct enumerator COUNT_SOURCES[] = {
    {COUNT_NONE, "none"}, {COUNT_SHAPES, "shapes"}, {COUNT_ESTIMATE, "estimate"}, {COUNT_MARK, "mark"}, {0}};

const struct enumerator PIPES[] = {{PIPE_NONE, "none"},     {PIPE_MAC, "mac"},         {PIPE_VEC, "vec"},
                                   {PIPE_SCALAR, "scalar"}, {PIPE_MTE1, "mte1"},       {PIPE_MTE2, "mte2"},
                                   {PIPE_MTE3, "mte3"},     {PIPE_FIXPIPE, "fixpipe"}, {0}};

const struct enumerator BOUNDS[] = {
    {BOUND_UNKNOWN, "unknown"}, {BOUND_COMPUTE, "compute"}, {BOUND_MEMORY, "memory"}, {BOUND_LATENCY, "latency"}, {0}};

const struct enumerator GROUPINGS[] = {{BY_TYPE, "type"},
                                       {BY_NAME, "name"},
                                       {BY_SHAPE, "shape"},
                                       {BY_MODULE, "module"},
                                       {BY_PHASE, "phase"},
                                       {BY_LAYER, "layer"},
                                       {0}};

const struct enumerator ROOF_SOURCES[] = {{ROOF_UNKNOWN, "unknown"},   {ROOF_RECORDED, "recorded"},
                                          {ROOF_COUNTERS, "counters"}, {ROOF_ASSUMED, "assumed"},
                                          {ROOF_OPTION, "option"},     {0}};
