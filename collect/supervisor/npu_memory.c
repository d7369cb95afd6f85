/* Device memory in use, through the driver's DCMI library. Only child processes load it. */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "collect/common/clock.h"
#include "collect/common/stream.h"
#include "collect/common/vendor.h"
#include "collect/supervisor/source.h"
#include "collect/supervisor/subprocess.h"
#include "schemas/capture_format.h"

#define MAX_CARDS 64
#define MAX_CHIPS 128
#define ROUND_TIMEOUT_SECONDS 30

struct hbm_info {
    uint64_t size_mb;
    uint32_t mhz;
    uint64_t used_mb;
    int32_t temperature;
    uint32_t bandwidth_percent;
};

struct ddr_info {
    uint64_t size_mb;
    uint64_t available_mb;
    uint8_t rest[96];
};

_Static_assert(sizeof(struct hbm_info) == 32 && sizeof(struct ddr_info) == 112, "the driver writes this much");

struct chip {
    int card;
    int index;
    int physical_id;
};

static struct {
    int (*hbm)(int card, int index, struct hbm_info *info);
    int (*ddr)(int card, int index, struct ddr_info *info);
    int (*hbm_v2)(int id, struct hbm_info *info); /* set on an Ascend 950 */
    struct chip chips[MAX_CHIPS];
    size_t chip_count;
} dcmi;

static bool find_chips_v2(void *library)
{
    int (*init)(void) = NULL;
    int (*list)(int *ids, int *count, int capacity) = NULL;
    int ids[MAX_CARDS];
    int count = 0;
    if (!vendor_function(library, "dcmiv2_init", &init) || !vendor_function(library, "dcmiv2_get_device_list", &list) ||
        init() != 0 || list(ids, &count, MAX_CARDS) != 0 || count <= 0 ||
        !vendor_function(library, "dcmiv2_get_device_hbm_info", &dcmi.hbm_v2))
        return false;
    for (int i = 0; i < count && i < MAX_CARDS; i++)
        dcmi.chips[dcmi.chip_count++] = (struct chip){.physical_id = ids[i]};
    return true;
}

/* The id that hccn_tool and npu-smi use, else the logical id, else the place in the list. */
static int physical_id_of(void *library, int card, int index)
{
    int (*to_logical)(int *logical, int card, int index) = NULL;
    int (*to_physical)(unsigned logical, unsigned *physical) = NULL;
    int logical = 0;
    unsigned physical = 0;
    if (!vendor_function(library, "dcmi_get_device_logic_id", &to_logical) || to_logical(&logical, card, index) != 0)
        return (int)dcmi.chip_count;
    bool known = vendor_function(library, "dcmi_get_device_phyid_from_logicid", &to_physical) &&
                 to_physical((unsigned)logical, &physical) == 0;
    return known ? (int)physical : logical;
}

static bool find_chips(void *library, struct failure *failure)
{
    int (*init)(void) = NULL;
    int (*list_cards)(int *count, int *ids, int capacity) = NULL;
    int (*count_chips)(int card, int *count, int *mcu, int *cpu) = NULL;
    if (!vendor_function(library, "dcmi_init", &init) || !vendor_function(library, "dcmi_get_card_list", &list_cards) ||
        !vendor_function(library, "dcmi_get_device_id_in_card", &count_chips))
        return FAIL(failure, "libdcmi.so lacks the functions that list devices");
    vendor_function(library, "dcmi_get_device_hbm_info", &dcmi.hbm);
    vendor_function(library, "dcmi_get_device_memory_info_v3", &dcmi.ddr);
    int cards[MAX_CARDS];
    int card_count = 0;
    int result = init();
    if (result != 0 || (result = list_cards(&card_count, cards, MAX_CARDS)) != 0)
        return FAIL(failure, "DCMI failed with error %d%s", result,
                    result == -8013 ? ": it is not available in this container" : "");
    for (int i = 0; i < card_count && i < MAX_CARDS; i++) {
        int count = 0;
        int mcu = 0;
        int cpu = 0;
        if (count_chips(cards[i], &count, &mcu, &cpu) != 0)
            continue;
        for (int index = 0; index < count && dcmi.chip_count < MAX_CHIPS; index++) {
            struct chip chip = {cards[i], index, physical_id_of(library, cards[i], index)};
            dcmi.chips[dcmi.chip_count++] = chip;
        }
    }
    return dcmi.chip_count > 0 || FAIL(failure, "DCMI lists no device");
}

static void *load_dcmi(struct failure *failure)
{
    static const char *const places[] = {"libdcmi.so", "/usr/local/Ascend/driver/lib64/driver/libdcmi.so",
                                         "/usr/local/dcmi/libdcmi.so"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !library; i++)
        if (!(library = dlopen(places[i], RTLD_LAZY | RTLD_LOCAL)) && i == 0)
            failure_set(failure, "%s (it comes with the Ascend driver)", dlerror());
    return library;
}

static bool open_dcmi(struct failure *failure)
{
    void *library = load_dcmi(failure);
    return library && (find_chips(library, failure) || find_chips_v2(library));
}

static bool is_installed(const struct options *options, struct failure *failure)
{
    (void)options;
    static const char missing[] = "libdcmi.so: cannot open";
    return check_in_child(open_dcmi, "libdcmi.so", failure) || strncmp(failure->text, missing, strlen(missing)) != 0;
}

static size_t probe(const struct options *options, struct failure *failure)
{
    (void)options;
    return check_in_child(open_dcmi, "libdcmi.so", failure);
}

/* HBM is asked for first: a chip that has both computes in it. */
static bool sample_chip(struct stream *stream, const struct chip *chip)
{
    struct hbm_info hbm = {0};
    struct ddr_info ddr = {0};
    int64_t time_ns = wall_ns();
    bool has_hbm = dcmi.hbm_v2 ? dcmi.hbm_v2(chip->physical_id, &hbm) == 0
                               : dcmi.hbm && dcmi.hbm(chip->card, chip->index, &hbm) == 0;
    if (has_hbm && hbm.size_mb > 0) {
        const struct counter counters[] = {{CAPTURE_MEMORY_TOTAL_MB, hbm.size_mb},
                                           {CAPTURE_MEMORY_USED_MB, hbm.used_mb},
                                           {CAPTURE_MEMORY_BANDWIDTH_PERCENT, hbm.bandwidth_percent}};
        stream_append_counters(stream, time_ns, chip->physical_id, "hbm", counters, COUNT_OF(counters));
        return true;
    }
    if (dcmi.hbm_v2 || !dcmi.ddr || dcmi.ddr(chip->card, chip->index, &ddr) != 0 || ddr.available_mb > ddr.size_mb)
        return false;
    const struct counter counters[] = {{CAPTURE_MEMORY_TOTAL_MB, ddr.size_mb},
                                       {CAPTURE_MEMORY_USED_MB, ddr.size_mb - ddr.available_mb}};
    stream_append_counters(stream, time_ns, chip->physical_id, "ddr", counters, COUNT_OF(counters));
    return true;
}

static bool sample(const struct sampling *sampling, struct failure *failure)
{
    /* The alarm ends a sampler that hangs in the driver, even after the supervisor has died. */
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(ROUND_TIMEOUT_SECONDS);
    if (!open_dcmi(failure))
        return false;

    struct stream stream;
    sampling_open(sampling, &stream, CAPTURE_NPU_MEMORY_FILE);
    bool warned = false;
    for (struct pacer pacer = {.interval_ns = seconds_ns(1 / sampling->settings->npu_memory_hz)}; pacer_next(&pacer);) {
        alarm(ROUND_TIMEOUT_SECONDS);
        for (size_t i = 0; i < dcmi.chip_count; i++) {
            if (sample_chip(&stream, &dcmi.chips[i]))
                continue;
            failure_set(failure, "DCMI gave no memory figures for device %d", dcmi.chips[i].physical_id);
            stream_append_failure(&stream, failure->text);
            if (!warned)
                say("warning: %s; sampling goes on", failure->text);
            warned = true;
        }
    }
    stream_finish(&stream);
    return true;
}

const struct source npu_memory_source = {.name = "npu-memory",
                                         .of_whole_host = true,
                                         .stop_seconds = 3,
                                         .is_installed = is_installed,
                                         .probe = probe,
                                         .sample = sample};
