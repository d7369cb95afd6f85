#include "collect/supervisor/imc_pmu.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "collect/common/setting_value.h"

#define DATA_FABRIC_CHANNELS 8

struct family {
    const char *pattern;
    uint64_t bytes_per_count; /* not from the .scale files: some are missing, and some kernels' are wrong */
    bool by_terms;            /* the kernel names no events, so these are their terms */
    const char *events[CAPTURE_IMC_ROLE_COUNT];
    const char *subchannels[2]; /* suffixes of the names, where a controller counts its halves apart */
    const char *processor;      /* a pattern for the CPU's modalias, where the family is for some models only */
};

/* The first family that a host has is the one that is used. */
static const struct family families[] = {
    /* The first kernels for Ice Lake name Haswell's masks, under which its writes would be a kind of read. */
    {"uncore_imc_[0-9]*", 64, true, .events = {"event=0x04,umask=0x0f", "event=0x04,umask=0x30"},
     .processor = "*ven0000fam0006mod006[AC]*"},
    {"uncore_imc_[0-9]*", 64, false, .events = {"cas_count_read", "cas_count_write"},
     .subchannels = {"_sch0", "_sch1"}},
    {"uncore_imc_[0-9]*", 64, false, .events = {"cas_count_read", "cas_count_write"}},
    {"uncore_imc", 64, false,
     .events = {"data_reads", "data_writes", NULL, "gt_requests", "ia_requests", "io_requests"}},
    {"uncore_imc_free_running*", 64, false, .events = {"data_read", "data_write"}},
    {"uncore_imc_free_running*", 64, false, .events = {"read", "write"}},
    {"hisi_sccl*_ddrc*", 32, false, .events = {"flux_rd", "flux_wr"}},
    {"amd_umc_[0-9]*", 64, true, .events = {"event=0x0a,rdwrmask=1", "event=0x0a,rdwrmask=2"}},
};

/* Zen 1 to 3. Later models and Hygon's have an amd_df too, in which the same numbers are other events. */
static const char *const data_fabric_processors[] = {"*ven0002fam0017*", "*ven0002fam0019mod00[02345]*"};

struct search {
    char pmu[PATH_MAX];
    const char *name;
    struct imc_event *events;
    size_t count;
    struct failure *failure;
    bool failed;
};

static bool read_attribute(const struct search *search, const char *folder, const char *name, char text[256])
{
    char path[PATH_MAX];
    if (!format_text(path, sizeof(path), "%s/%s/%s", search->pmu, folder, name) ||
        read_small_file(path, text, 256) <= 0)
        return false;
    text[strcspn(text, "\n")] = '\0';
    return true;
}

/* Steps through "0-7,32". */
static bool next_range(const char **list, long *first, long *last)
{
    const char *item = NULL;
    size_t length = 0;
    if (!list_next(list, ',', &item, &length))
        return false;
    char *end = NULL;
    *first = *last = strtol(item, &end, 10);
    if (*end == '-')
        *last = strtol(end + 1, &end, 10);
    return end == item + length && *first >= 0 && *first <= *last;
}

static int config_index(const char *name, size_t length)
{
    static const char *const names[] = {"config", "config1", "config2"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(names[i], name, length) == 0)
            return (int)i;
    return -1;
}

/* A term's value fills the ranges of its format from the low bits up. */
static bool place_term(const struct search *search, const char *term, uint64_t value, uint64_t config[3])
{
    char format[256];
    if (!read_attribute(search, "format", term, format))
        format_text(format, sizeof(format), "%s:0-63", term);
    const char *ranges = strchr(format, ':');
    int index = ranges ? config_index(format, (size_t)(ranges++ - format)) : -1;
    long first = 0;
    long last = 0;
    while (index >= 0 && next_range(&ranges, &first, &last))
        for (long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            config[index] |= (value & 1) << bit;
    return index >= 0 && value == 0;
}

static bool encode(const struct search *search, const char *terms, uint64_t config[3])
{
    const char *item = NULL;
    size_t length = 0;
    while (list_next(&terms, ',', &item, &length)) {
        char term[64];
        size_t name_length = strcspn(item, "=,");
        uint64_t value = name_length < length ? strtoull(item + name_length + 1, NULL, 0) : 1;
        if (!format_text(term, sizeof(term), "%.*s", (int)name_length, item) ||
            !place_term(search, term, value, config))
            return false;
    }
    return true;
}

static void add_event(struct search *search, const char *terms, const char *label, struct imc_event event)
{
    char text[256];
    if (!encode(search, terms, event.config) || !read_attribute(search, ".", "type", text)) {
        failure_set(search->failure, "cannot encode the event \"%s\" of %s", terms, search->pmu);
        search->failed = true;
        return;
    }
    event.type = (uint32_t)strtoul(text, NULL, 10);
    const char *cpus = read_attribute(search, ".", "cpumask", text) ? text : "0";
    long first = 0;
    long last = 0;
    while (next_range(&cpus, &first, &last)) {
        for (; first <= last && search->count < IMC_MAX_EVENTS; first++) {
            event.cpu = (int)first;
            format_text(event.part, sizeof(event.part), "%s%s@%d", search->name, label, event.cpu);
            search->events[search->count++] = event;
        }
    }
}

static void add_family_events(struct search *search, const struct family *family)
{
    for (size_t role = 0; role < CAPTURE_IMC_ROLE_COUNT; role++) {
        for (size_t half = 0; family->events[role] && half < (family->subchannels[0] ? 2 : 1); half++) {
            const char *suffix = family->subchannels[0] ? family->subchannels[half] : "";
            char name[64];
            char terms[256];
            format_text(name, sizeof(name), "%s%s", family->events[role], suffix);
            if (family->by_terms || read_attribute(search, "events", name, terms))
                add_event(search, family->by_terms ? name : terms, suffix,
                          (struct imc_event){.role = role, .bytes_per_count = family->bytes_per_count});
        }
    }
}

static bool processor_is(const char *sysroot, const char *pattern)
{
    char path[PATH_MAX];
    char alias[64];
    format_text(path, sizeof(path), "%s/sys/devices/system/cpu/modalias", sysroot);
    return !pattern || (read_small_file(path, alias, sizeof(alias)) > 0 && fnmatch(pattern, alias, 0) == 0);
}

/* It counts reads and writes together, for each channel. */
static void add_data_fabric_events(struct search *search)
{
    for (int channel = 0; channel < DATA_FABRIC_CHANNELS; channel++) {
        char terms[64];
        char label[16];
        format_text(terms, sizeof(terms), "event=%d,umask=0x38", 0x07 + 0x40 * channel);
        format_text(label, sizeof(label), ".%d", channel);
        add_event(search, terms, label, (struct imc_event){.role = CAPTURE_IMC_BOTH, .bytes_per_count = 64});
    }
}

size_t imc_find_events(const char *sysroot, struct imc_event events[IMC_MAX_EVENTS], struct failure *failure)
{
    char root[PATH_MAX];
    format_text(root, sizeof(root), "%s/sys/bus/event_source/devices", sysroot);
    failure_set(failure, "no memory controller PMU in %s (virtual machines seldom have one)", root);
    struct listing pmus = list_folder(root);
    struct search search = {.events = events, .failure = failure};
    for (size_t family = 0; family <= COUNT_OF(families) && !search.count && !search.failed; family++) {
        for (int i = 0; i < pmus.count; i++) {
            search.name = pmus.entries[i]->d_name;
            if (!path_join(search.pmu, root, search.name))
                continue;
            if (family < COUNT_OF(families) && fnmatch(families[family].pattern, search.name, 0) == 0 &&
                processor_is(sysroot, families[family].processor))
                add_family_events(&search, &families[family]);
            else if (family == COUNT_OF(families) && strcmp(search.name, "amd_df") == 0 &&
                     (processor_is(sysroot, data_fabric_processors[0]) ||
                      processor_is(sysroot, data_fabric_processors[1])))
                add_data_fabric_events(&search);
        }
    }
    listing_free(&pmus);
    return search.failed ? 0 : search.count;
}
