/* The collector's parsers, for a library of their own. */
#include "collect/common/settings_file.h"
#include "collect/supervisor/hccn_text.h"

#pragma GCC visibility push(default)
#include "tests/fuzz/runners.h"
#pragma GCC visibility pop

void parse_collector_settings(const char *text, size_t length)
{
    struct settings settings;
    struct failure failure;
    settings_defaults(&settings);
    if (length < SETTINGS_FILE_MAX && settings_parse(text, length, &settings, &failure))
        json_decref(settings_describe(&settings));
}

void parse_hccn_text(const char *text)
{
    struct counter counters[HCCN_MAX_COUNTERS];
    struct hccn_port ports[HCCN_MAX_PORTS];
    hccn_parse_counters(text, counters, HCCN_MAX_COUNTERS);
    hccn_parse_link(text, counters, HCCN_MAX_COUNTERS);
    hccn_parse_ports(text, ports);
    hccn_parse_port_list(text, ports);
}
