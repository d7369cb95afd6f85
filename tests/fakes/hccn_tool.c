/*
 * hccn_tool for $FAKE_DEVICES devices (default 2). Device N sends (N + 1) x 10^9 bytes and 10^6 packets a second.
 * Faults: hccn_950, hccn_no_port_list, hccn_denied, hccn_slow (60 ms), hccn_no_link, and for one device hccn_hang<N>,
 * hccn_busy<N> and hccn_silent<N> (fails with status 0). While the file $FAKE_SWITCH exists, links are down, counters
 * come in another order with a new one among them, and a device that was busy or hanging answers.
 */
#include <inttypes.h>
#include <time.h>

#include "tests/fakes/fake_log.h"

static bool device_fault(const char *name, int device)
{
    char word[64];
    snprintf(word, sizeof(word), "%s%d", name, device);
    return fake_fault(word);
}

static int refuse(FILE *stream, const char *text, int status)
{
    fprintf(stream, "%s\n", text);
    return status;
}

static void print_counters(int device, bool switched, const char *colon)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    const struct {
        const char *name;
        uint64_t value;
    } counters[] = {{"mac_tx_pfc_pkt_num", 11},           {"mac_rx_pfc_pkt_num", 22},
                    {"mac_tx_total_pkt_num", us},         {"mac_tx_total_oct_num", us * 1000 * (uint64_t)(device + 1)},
                    {"mac_rx_total_pkt_num", us},         {"mac_rx_total_oct_num", us * 500},
                    {"roce_rx_rc_pkt_num", (uint32_t)us}, {"roce_rx_all_pkt_num", (uint32_t)us},
                    {"roce_tx_rc_pkt_num", (uint32_t)us}, {"roce_tx_all_pkt_num", (uint32_t)us},
                    {"roce_new_pkt_rty_num", 33}};
    size_t count = sizeof(counters) / sizeof(counters[0]);
    for (size_t i = 0; i < count; i++) {
        size_t which = switched ? count - 1 - i : i;
        printf("%s%s%" PRIu64 "\n", counters[which].name, colon, counters[which].value);
        if (switched && i == 2)
            printf("roce_ecn_db_num%s44\n", colon);
    }
}

static int answer_950(const char *query, int device, bool switched)
{
    static const char rule[] = "+--------+--------+--------+----------+-------------+------------+\n";
    if (strncmp(query, "-g -dev_info -i ", 16) == 0 && !fake_fault("hccn_no_port_list")) {
        printf("%s| UdieID | PortID | Speed  | PortType | Link Status | Media Type |\n%s", rule, rule);
        printf("| 0      | 4      | 200    | ETH      | %-11s | Electrical |\n", switched ? "DOWN" : "UP");
        printf("| 1      | 9      | 200    | UB       | UP          | Optical    |\n%s", rule);
        printf("%s| 7      | 7      | another table\n", rule);
        return 0;
    }
    const char *port = strstr(query, " -p ");
    if (strncmp(query, "-g -stat -i ", 12) != 0 || !strstr(query, " -u ") || !port)
        return refuse(stderr, "Get unknown option!", 3);
    printf("packet statistics:\nport_id: %s\nis_uboe_port: 1\n", port + 4);
    print_counters(device, switched, ": ");
    return 0;
}

static int answer_910(const char *query, int device, bool switched)
{
    const char *verb = strncmp(query, "-i ", 3) == 0 ? strchr(query + 3, ' ') : NULL;
    if (verb && strcmp(verb, " -stat -g ") == 0) {
        puts("packet statistics:");
        print_counters(device, switched, ":");
    } else if (verb && fake_fault("hccn_no_link")) {
        return refuse(stdout, "The command is not supported on this product.", 13);
    } else if (verb && strcmp(verb, " -link -g ") == 0) {
        printf("link status: %s\n", switched ? "DOWN" : "UP");
    } else if (verb && strcmp(verb, " -link_stat -g ") == 0) {
        printf("[devid %d]current time        : Wed Jun  7 10:08:28 2023\n[devid %d]link up count       : 2\n"
               "[devid %d]link down count     : %d\n[devid %d]link change records : NA\n",
               device, device, device, 1 + switched, device);
    } else {
        return refuse(stderr, "Get unknown option!", 3);
    }
    return 0;
}

int main(int argc, char **argv)
{
    char query[256] = "";
    for (int i = 1; i < argc; i++)
        snprintf(query + strlen(query), sizeof(query) - strlen(query), "%s ", argv[i]);
    fake_log(strstr(query, "-g ") && !strstr(query, "-c ") ? "hccn %s" : "VIOLATION: hccn %s is not a query", query);
    const char *id = strstr(query, "-i ");
    const char *devices = getenv("FAKE_DEVICES");
    const char *switch_file = getenv("FAKE_SWITCH");
    bool switched = switch_file && access(switch_file, F_OK) == 0;
    int device = id ? (int)strtol(id + 3, NULL, 10) : -1;

    if (fake_fault("hccn_denied"))
        return refuse(stderr, "permission denied: pls check this cmd run permission.", 12);
    if (device < 0 || device >= (devices ? strtol(devices, NULL, 10) : 2))
        return refuse(stderr, "Get invalid device id.", 4);
    if (device_fault("hccn_hang", device) && !switched)
        fake_hang();
    if (device_fault("hccn_busy", device) && !switched)
        return refuse(stdout, "hccn_tool is busy, please try again.", 11);
    if (device_fault("hccn_silent", device))
        return refuse(stderr, "Command execute failed!", 0);
    int status = fake_fault("hccn_950") ? answer_950(query, device, switched) : answer_910(query, device, switched);
    if (fake_fault("hccn_slow"))
        usleep(60000);
    return status;
}
