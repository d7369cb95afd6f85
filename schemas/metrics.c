#include "schemas/metrics.h"

#include <stddef.h>

/* clang-format off */
#define ONE_SIDED (PMU_910A | PMU_310P | PMU_310B)
#define BEFORE_950 (ONE_SIDED | PMU_910B)
#define BOTH SHOWN_ON_BOTH
#define ONLY_CUBE HIDDEN_ON_VECTOR
#define ONLY_VECTOR HIDDEN_ON_CUBE
#define VECTOR_NOT_310B (ONLY_VECTOR | BLANK_ON_310B)

#define METRIC_ON(families, name, formula, hidden, ...) {GROUP, families, name, FORMULA_##formula, hidden, {__VA_ARGS__}}
#define METRIC(...) METRIC_ON(FAMILIES, __VA_ARGS__)
#define PIPE(name, hidden, ...) METRIC(name "_time", TIME, hidden, __VA_ARGS__), METRIC(name "_ratio", RATIO, hidden, __VA_ARGS__)

const struct metric_definition METRICS[] = {
#define FAMILIES BEFORE_950
#define GROUP "PipeUtilization"
    PIPE("vec", VECTOR_NOT_310B, {0x8, 1}),
    PIPE("mac", ONLY_CUBE, {0xa, 1}),
    PIPE("scalar", BOTH, {0x9, 1}),
    PIPE("mte1", ONLY_CUBE, {0xb, 1}),
    PIPE("mte2", BOTH, {0xc, 1}),
    PIPE("mte3", BOTH, {0xd, 1}),
    METRIC("icache_miss_rate", QUOTIENT, BOTH, {0x55, 1}, {0x54, 1}),
#undef GROUP
#define GROUP "PipeUtilizationExct"
    PIPE("mac", ONLY_CUBE, {0x416, 1}, {0x417, 1}),
    PIPE("scalar", BOTH, {0x9, 1}),
    PIPE("mte1", ONLY_CUBE, {0x302, 1}),
    PIPE("mte2", BOTH, {0xc, 1}),
    PIPE("fixpipe", ONLY_CUBE, {0x303, 1}),
    METRIC("icache_miss_rate", QUOTIENT, BOTH, {0x55, 1}, {0x54, 1}),
#undef GROUP
#define GROUP "PipelineExecuteUtilization"
    PIPE("vec_exe", BOTH, {0x12c, 1}),
    PIPE("mac_exe", BOTH, {0x49, 1}, {0x4a, 1}),
    PIPE("scalar_exe", BOTH, {0x9, 1}),
    PIPE("mte1_exe", BOTH, {0x302, 1}),
    PIPE("mte2_exe", BOTH, {0xc, 1}),
    PIPE("mte3_exe", BOTH, {0xd, 1}),
    PIPE("fixpipe_exe", BOTH, {0x303, 1}),
#undef GROUP
#define GROUP "ArithmeticUtilization"
    METRIC("mac_fp16_ratio", RATIO, ONLY_CUBE, {0x49, 1}),
    METRIC("mac_int8_ratio", RATIO, ONLY_CUBE, {0x4a, 1}),
    METRIC("vec_fp32_ratio", RATIO, VECTOR_NOT_310B, {0x4b, 1}),
    METRIC("vec_fp16_ratio", RATIO, VECTOR_NOT_310B, {0x4c, 1}, {0x4d, 1}),
    METRIC("vec_int32_ratio", RATIO, VECTOR_NOT_310B, {0x4e, 1}),
    METRIC("vec_misc_ratio", RATIO, VECTOR_NOT_310B, {0x4f, 1}),
    METRIC("cube_fops", SUM, ONLY_CUBE, {0x49, 8192}, {0x4a, 16384}),
    METRIC_ON(FAMILIES & ~PMU_310P, "vector_fops", SUM, ONLY_VECTOR,
              {0x4c, 128}, {0x4d, 64}, {0x4b, 64}, {0x4e, 64}, {0x4f, 32}),
    METRIC_ON(PMU_310P, "vector_fops", SUM, ONLY_VECTOR, {0x4c, 128}, {0x4d, 64}, {0x4b, 64}, {0x4e, 16}, {0x4f, 16}),
#undef GROUP
#define GROUP "Memory"
    METRIC("ub_read_bw", BANDWIDTH, VECTOR_NOT_310B, {0x15, 1024}),
    METRIC("ub_write_bw", BANDWIDTH, VECTOR_NOT_310B, {0x16, 1024}),
    METRIC("l1_read_bw", BANDWIDTH, ONLY_CUBE, {0x31, 4096}),
    METRIC_ON(PMU_910B, "l1_write_bw", BANDWIDTH, ONLY_CUBE, {0x32, 1024}),
    METRIC_ON(ONE_SIDED, "l1_write_bw", BANDWIDTH, ONLY_CUBE, {0x32, 2048}),
    METRIC("main_mem_read_bw", BANDWIDTH, BOTH, {0x12, 64}),
    METRIC("main_mem_write_bw", BANDWIDTH, BOTH, {0x13, 64}),
    METRIC_ON(PMU_910B, "l2_read_bw", BANDWIDTH, BOTH, {0xf, 2048}),
    METRIC_ON(PMU_910B, "l2_write_bw", BANDWIDTH, BOTH, {0x10, 2048}),
#undef GROUP
#define GROUP "MemoryL0"
    METRIC("l0a_read_bw", BANDWIDTH, ONLY_CUBE, {0x1b, 4096}),
    METRIC("l0a_write_bw", BANDWIDTH, ONLY_CUBE, {0x1c, 4096}),
    METRIC_ON(PMU_910B, "l0b_read_bw", BANDWIDTH, ONLY_CUBE, {0x21, 4096}),
    METRIC_ON(ONE_SIDED, "l0b_read_bw", BANDWIDTH, ONLY_CUBE, {0x21, 2048}),
    METRIC("l0b_write_bw", BANDWIDTH, ONLY_CUBE, {0x22, 2048}),
    METRIC("l0c_read_bw", BANDWIDTH, ONLY_VECTOR, {0x27, 2048}),
    METRIC("l0c_write_bw", BANDWIDTH, VECTOR_NOT_310B, {0x29, 2048}),
    METRIC_ON(PMU_910B, "l0c_read_bw_cube", BANDWIDTH, ONLY_CUBE, {0x28, 8192}),
    METRIC_ON(ONE_SIDED, "l0c_read_bw_cube", BANDWIDTH, ONLY_CUBE, {0x28, 2048}),
    METRIC_ON(PMU_910B, "l0c_write_bw_cube", BANDWIDTH, ONLY_CUBE, {0x2a, 8192}),
    METRIC_ON(ONE_SIDED, "l0c_write_bw_cube", BANDWIDTH, ONLY_CUBE, {0x2a, 2048}),
#undef GROUP
#define GROUP "MemoryUB" /* the 310B counts the vector unit with the later events */
    METRIC("ub_read_bw_vector", BANDWIDTH, ONLY_VECTOR, {0x43, 256}, {0x17f, 256}, {0x180, 256}),
    METRIC("ub_write_bw_vector", BANDWIDTH, ONLY_VECTOR, {0x44, 256}, {0x191, 256}),
    METRIC("ub_read_bw_scalar", BANDWIDTH, BOTH, {0x37, 128}),
    METRIC("ub_write_bw_scalar", BANDWIDTH, BOTH, {0x38, 128}),
#undef GROUP
#define GROUP "ResourceConflictRatio"
    METRIC("vec_bankgroup_cflt_ratio", RATIO, VECTOR_NOT_310B, {0x64, 1}),
    METRIC("vec_bank_cflt_ratio", RATIO, VECTOR_NOT_310B, {0x65, 1}),
    METRIC("vec_resc_cflt_ratio", RATIO, VECTOR_NOT_310B, {0x66, 1}),
#undef GROUP
#define GROUP "L2Cache"
    METRIC("write_cache_hit", SUM, BOTH, {0x500, 1}),
    METRIC("write_cache_miss_allocate", SUM, BOTH, {0x502, 1}),
    METRIC("r0_read_cache_hit", SUM, BOTH, {0x504, 1}),
    METRIC("r0_read_cache_miss_allocate", SUM, BOTH, {0x506, 1}),
    METRIC("r1_read_cache_hit", SUM, BOTH, {0x508, 1}),
    METRIC("r1_read_cache_miss_allocate", SUM, BOTH, {0x50a, 1}),
#undef GROUP
#define GROUP "MemoryAccess"
    METRIC("read_main_memory_datas", KB, BOTH, {0x50d, 0.125}, {0x50e, 0.125}),
    METRIC("write_main_memory_datas", KB, BOTH, {0x50c, 0.125}),
    METRIC("GM_to_L1_datas", KB, BOTH, {0x32, 0.25}, {0x206, -0.25}),
    METRIC("L0C_to_L1_datas", KB, BOTH, {0x206, 0.125}),
    METRIC("L0C_to_GM_datas", KB, BOTH, {0x20c, 0.125}, {0x206, -0.125}),
    METRIC("GM_to_UB_datas", KB, BOTH, {0x3e, 0.125}),
    METRIC("UB_to_GM_datas", KB, BOTH, {0x3d, 0.125}),
#undef GROUP
#undef FAMILIES

#define FAMILIES PMU_950
#define GROUP "PipeUtilization"
    PIPE("vec", ONLY_VECTOR, {0x501, 1}),
    PIPE("mac", ONLY_CUBE, {0x301, 1}),
    PIPE("scalar", BOTH, {0x1, 1}),
    PIPE("mte1", ONLY_CUBE, {0x701, 1}),
    PIPE("mte2", BOTH, {0x202, 1}),
    PIPE("mte3", BOTH, {0x203, 1}),
    PIPE("fixpipe", ONLY_CUBE, {0x714, 1}),
    METRIC("icache_miss_rate", QUOTIENT, BOTH, {0x35, 1}, {0x34, 1}),
#undef GROUP
#define GROUP "ArithmeticUtilization"
    METRIC("mac_fp16_ratio", RATIO, ONLY_CUBE, {0x323, 1}),
    METRIC("mac_int8_ratio", RATIO, ONLY_CUBE, {0x324, 1}),
    METRIC("cube_fops", SUM, ONLY_CUBE, {0x323, 8192}, {0x324, 16384}),
#undef GROUP
#define GROUP "Memory" /* collectors from August 2026 on count main memory with 0x422 and 0x423 */
    METRIC("ub_read_bw", BANDWIDTH, ONLY_VECTOR, {0x56f, 1024}, {0x571, 256}),
    METRIC("ub_write_bw", BANDWIDTH, ONLY_VECTOR, {0x570, 1024}),
    METRIC("l1_read_bw", BANDWIDTH, ONLY_CUBE, {0x707, 4096}),
    METRIC("l1_write_bw", BANDWIDTH, ONLY_CUBE, {0x709, 2048}),
    METRIC("main_mem_read_bw", BANDWIDTH, BOTH, {0x400, 64}, {0x422, 64}),
    METRIC("main_mem_write_bw", BANDWIDTH, BOTH, {0x401, 64}, {0x423, 64}),
#undef GROUP
#define GROUP "MemoryL0"
    METRIC("l0a_read_bw", BANDWIDTH, ONLY_CUBE, {0x304, 4096}),
    METRIC("l0a_write_bw", BANDWIDTH, ONLY_CUBE, {0x703, 4096}),
    METRIC("l0b_read_bw", BANDWIDTH, ONLY_CUBE, {0x306, 2048}),
    METRIC("l0b_write_bw", BANDWIDTH, ONLY_CUBE, {0x705, 2048}),
    METRIC("l0c_read_bw", BANDWIDTH, ONLY_VECTOR, {0x712, 2048}),
    METRIC("l0c_read_bw_cube", BANDWIDTH, ONLY_CUBE, {0x30a, 2048}),
    METRIC("l0c_write_bw_cube", BANDWIDTH, ONLY_CUBE, {0x308, 2048}),
#undef GROUP
#define GROUP "MemoryUB"
    METRIC("ub_read_bw_vector", BANDWIDTH, ONLY_VECTOR, {0x571, 256}),
    METRIC("ub_write_bw_vector", BANDWIDTH, ONLY_VECTOR, {0x572, 256}),
    METRIC("ub_read_bw_scalar", BANDWIDTH, BOTH, {0x3, 128}),
    METRIC("ub_write_bw_scalar", BANDWIDTH, BOTH, {0x5, 128}),
    METRIC("fixp2ub_write_bw", BANDWIDTH, BOTH, {0x70c, 2048}),
#undef GROUP
#define GROUP "ResourceConflictRatio"
    METRIC("vec_bank_cflt_ratio", RATIO, ONLY_VECTOR, {0x540, 1}, {0x556, 1}),
    METRIC("vec_resc_cflt_ratio", QUOTIENT, ONLY_VECTOR, {0x528, 1}, {0x502, 1}),
#undef GROUP
#define GROUP "L2Cache"
    METRIC("read_local_l2_hit", SUM, BOTH, {0x424, 1}),
    METRIC("read_local_l2_miss", SUM, BOTH, {0x425, 1}),
    METRIC("read_local_l2_victim", SUM, BOTH, {0x426, 1}),
    METRIC("write_local_l2_hit", SUM, BOTH, {0x42a, 1}),
    METRIC("write_local_l2_miss", SUM, BOTH, {0x42b, 1}),
    METRIC("write_local_l2_victim", SUM, BOTH, {0x42c, 1}),
    {0}};
/* clang-format on */
