/*
 * A raw capture states its cores and their clock. Tables do not, but the vendor computed two of their columns from
 * them:
 *
 *     core time = cycles / blocks / clock, if all blocks run at once
 *     cube utilisation = cycles / (cores x clock x duration)
 *
 * So 26,227 cycles in 7.285 µs on 2 blocks are 1,800 MHz, and 9.292% of 7.84 µs then makes 20 cores. Without counters,
 * kernels that fill the chip suggest its cores. No input tells the memory's bandwidth, which is that of the chips with
 * these cores and this clock.
 */
#include "analyse/kernels/roofs.h"

#include "analyse/kernels/counters.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"

/* A block of 16 x 16 x 16 multiply-adds. */
#define OPERATIONS_A_CYCLE 8192
/* Shorter core times and smaller shares have too few digits. */
#define SHORTEST_CORE_TIME_NS 2000
#define LEAST_OCCUPANCY 1
#define FASTEST_MHZ 3000
#define MOST_CORES 256
#define CLOCK_TOLERANCE 0.005

/* The first of each number of cores is taken where the clock is not known. */
static const struct known_chip {
    uint32_t cube_cores;
    double mhz, gb_per_s;
    const char *names;
} KNOWN_CHIPS[] = {
    {24, 1800, 1750, "910B2"}, {24, 1850, 1800, "910B1"}, {20, 1800, 1750, "910B3"},
    {20, 1650, 800, "910B4"},  {20, 1500, 800, "910B4"},  {8, 1060, 204, "310P3"},
};
#define END_OF_CHIPS (KNOWN_CHIPS + COUNT_OF(KNOWN_CHIPS))

struct evidence_of_kernels {
    double mhz;                    /* the highest */
    double cores_by_mhz, surest;   /* their product, and the cycles that it rests on */
    double time_on_20, time_on_24; /* of kernels with just enough blocks for so many cube cores, or twice as many */
    bool has_vector_cores;
};

static void weigh_kernel(const struct profile *profile, const struct counter_columns *columns, row_id task,
                         struct evidence_of_kernels *evidence)
{
    enum core_side side = side_of_kernel(profile, columns, task);
    if (side == SIDE_COUNT)
        return;
    double ns = (double)(profile->task->end[task] - profile->task->start[task]);
    double blocks = profile->kernel->blocks[profile->task->kernel[task]], filled = blocks / (1 + side);
    double time = counter_of(profile, task, columns->time[side]),
           cycles = counter_of(profile, task, columns->cycles[side]);
    double mhz = 1e3 * cycles / blocks / time, occupancy = counter_of(profile, task, columns->cube_occupancy);
    /* With more blocks than cores it is a half or less, and no chip with two sides is that slow. */
    if (time >= SHORTEST_CORE_TIME_NS && mhz < FASTEST_MHZ && (mhz > 1000 || !columns->has_two_sides))
        evidence->mhz = MAX(evidence->mhz, mhz);
    if (side == SIDE_CUBE && occupancy >= LEAST_OCCUPANCY && cycles > evidence->surest && ns > 0) {
        evidence->cores_by_mhz = 1e5 * cycles / occupancy / ns;
        evidence->surest = cycles;
    }
    evidence->has_vector_cores |= side == SIDE_VECTOR || columns->has_two_sides;
    evidence->time_on_20 += filled == 20 ? ns : 0;
    evidence->time_on_24 += filled == 24 ? ns : 0;
}

static void take_cores(struct roof_row *roof, double cube_cores, bool has_two_sides, enum roof_source source)
{
    if (roof->cube_cores || !(cube_cores >= 1 && cube_cores <= MOST_CORES))
        return;
    roof->cube_cores = (uint32_t)cube_cores;
    roof->vector_cores = has_two_sides ? 2 * roof->cube_cores : 0;
    roof->cores_from = source;
}

static void take_clock(struct roof_row *roof, double mhz, enum roof_source source)
{
    if (roof->mhz_from || !(mhz >= 1 && mhz < FASTEST_MHZ))
        return;
    roof->mhz = mhz;
    roof->mhz_from = source;
}

/* A newer chip's core time includes more than its cycles, and the clock comes out low. Clocks are multiples of 50 MHz.
 */
static double clock_of(const struct evidence_of_kernels *evidence)
{
    double mhz = 10 * round(evidence->mhz / 10), cores = evidence->cores_by_mhz / mhz;
    if (!(cores >= 1 && cores <= MOST_CORES) || fabs(cores / round(cores) - 1) < CLOCK_TOLERANCE)
        return mhz;
    for (int whole = (int)cores; whole > 0.9 * cores; whole--) {
        double exact = evidence->cores_by_mhz / whole, usual = 50 * round(exact / 50);
        if (fabs(exact / usual - 1) < CLOCK_TOLERANCE / 5)
            return usual;
    }
    return mhz;
}

static void infer_chip(const struct profile *profile, struct roof_row *roof)
{
    struct counter_columns columns = find_counter_columns(profile);
    struct evidence_of_kernels evidence = {0};
    for (row_id task = 0; task < profile->task->count; task++)
        if (task_computes(profile, task) && is_accounted_device(profile, profile->task->device[task]))
            weigh_kernel(profile, &columns, task, &evidence);
    const struct chip *chip = profile->facts->chip;
    take_clock(roof, clock_of(&evidence), ROOF_COUNTERS);
    take_cores(roof, round(evidence.cores_by_mhz / roof->mhz), columns.has_two_sides, ROOF_COUNTERS);
    if (chip ? chip->pmu_family != PMU_910B : !evidence.has_vector_cores)
        return;
    if (evidence.time_on_20 + evidence.time_on_24 > 0)
        take_cores(roof, evidence.time_on_20 > evidence.time_on_24 ? 20 : 24, true, ROOF_ASSUMED);
    for (const struct known_chip *known = KNOWN_CHIPS; known < END_OF_CHIPS; known++) {
        if (known->mhz == roof->mhz && known->mhz != KNOWN_CHIPS->mhz)
            take_cores(roof, known->cube_cores, true, ROOF_ASSUMED);
        if (known->cube_cores == roof->cube_cores)
            take_clock(roof, known->mhz, ROOF_ASSUMED);
    }
}

/* The highest that held while a kernel began; an idle device runs slower. */
static double sampled_clock(const struct profile *profile)
{
    const struct frequency_point_table *points = profile->frequency_point;
    int64_t mhz = 0, highest = 0;
    for (row_id task = 0, point = 0; points->count && task < profile->task->count; task++) {
        for (; point < points->count && points->time[point] <= profile->task->start[task]; point++)
            mhz = is_accounted_device(profile, points->device[point]) ? points->mhz[point] : mhz;
        if (mhz > highest && task_computes(profile, task) && is_accounted_device(profile, profile->task->device[task]))
            highest = mhz;
    }
    return (double)highest;
}

static void assume_bandwidth(const struct profile *profile, struct roof_row *roof, double mhz)
{
    const struct known_chip *nearest = NULL;
    for (const struct known_chip *known = KNOWN_CHIPS; known < END_OF_CHIPS; known++)
        if (known->cube_cores == roof->cube_cores && fabs(known->mhz - mhz) < (nearest ? fabs(nearest->mhz - mhz) : 60))
            nearest = known;
    if (nearest) {
        roof->gb_per_s = nearest->gb_per_s;
        roof->like = intern(profile, nearest->names);
        roof->bandwidth_from = ROOF_ASSUMED;
    }
}

static const struct roof_row NO_ROOF = {.mhz = NO_REAL, .tflops = NO_REAL, .gb_per_s = NO_REAL};

static void find_roof(struct profile *profile)
{
    if (profile->account->device[0] == NO_ID)
        return;
    const struct device_facts *device = facts_device(profile->facts, profile->account->device[0]);
    const struct peaks *given = &profile->facts->peaks;
    struct roof_row roof = NO_ROOF;
    double nominal = device ? device->pmu[SIDE_CUBE].mhz : 0;
    take_cores(&roof, device ? device->pmu[SIDE_CUBE].cores : 0, false, ROOF_RECORDED);
    roof.vector_cores = device && roof.cube_cores ? MIN(device->pmu[SIDE_VECTOR].cores, 2 * MOST_CORES) : 0;
    take_clock(&roof, sampled_clock(profile), ROOF_RECORDED);
    take_clock(&roof, nominal, ROOF_RECORDED);
    if (!roof.cores_from || !roof.mhz_from)
        infer_chip(profile, &roof);
    assume_bandwidth(profile, &roof, nominal > 0 ? nominal : roof.mhz);
    roof.tflops = given->tflops ? given->tflops : tflops_of_cores(&roof);
    roof.tflops_from = given->tflops        ? ROOF_OPTION
                       : isnan(roof.tflops) ? ROOF_UNKNOWN
                                            : MAX(roof.cores_from, roof.mhz_from);
    if (given->gb_per_s) {
        roof.gb_per_s = given->gb_per_s;
        roof.bandwidth_from = ROOF_OPTION;
    }
    roof_add(profile->roof, roof);
}

void kernels_roofs(struct profile *profile)
{
    for_each_account(profile, find_roof, "roof");
}

struct roof_row roof_of_device(const struct profile *profile, uint32_t device)
{
    const struct roof_table *roofs = profile->roof;
    for (row_id row = 0; row < roofs->count; row++)
        if (roofs->npu[row] == device)
            return (struct roof_row){roofs->cube_cores[row], roofs->vector_cores[row], roofs->mhz[row],
                                     roofs->tflops[row], .gb_per_s = roofs->gb_per_s[row]};
    return NO_ROOF;
}

double tflops_of_cores(const struct roof_row *roof)
{
    return roof->cube_cores ? roof->cube_cores * roof->mhz * OPERATIONS_A_CYCLE / 1e6 : NO_REAL;
}

/* Only for the 910B and the A3 is the rate in 32 bits known. A GPU has the one roof that an option gives it. */
double speed_of_precision(const struct profile *profile, const struct roof_row *roof, enum precision precision)
{
    static const double SPEEDS[PRECISION_COUNT] = {
        [PRECISION_UNKNOWN] = NO_REAL, [PRECISION_16_BITS] = 1, [PRECISION_FP32] = 0.25,
        [PRECISION_HF32] = 0.5,        [PRECISION_INT8] = 2,    [PRECISION_INT4] = 4};
    if (has_trait(profile, TRAIT_GPU))
        return 1;
    bool is_like_910b = !roof->cube_cores || (roof->cube_cores >= 20 && roof->cube_cores <= 25);
    return SPEEDS[precision] < 1 && !is_like_910b ? NO_REAL : SPEEDS[precision];
}
