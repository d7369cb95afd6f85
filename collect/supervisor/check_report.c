#include "collect/supervisor/check_report.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collect/common/files.h"
#include "collect/common/host.h"
#include "collect/common/vendor.h"
#include "schemas/version.h"

#define WORD_ENDS " \t\r\n:,;()'\""

/* The paths that we know of may hold spaces. */
static size_t known_path_at(const struct options *options, const char *text)
{
    const char *const known[] = {
        vendor_home(),         options->output,  options->sysroot, options->hccn_tool,
        options->perf_program, getenv("TMPDIR"), getenv("HOME"),   options->command ? options->command[0] : NULL};
    size_t longest = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i] && strchr(known[i], '/') && strlen(known[i]) > longest &&
            strncmp(text, known[i], strlen(known[i])) == 0)
            longest = strlen(known[i]);
    return longest;
}

static void print_word(const char *word, size_t length, const char *host)
{
    const char *slash = memrchr(word, '/', length);
    if (slash) { /* a library's name is worth keeping */
        int rest = (int)(word + length - slash - 1);
        bool is_library = memmem(slash, (size_t)rest + 1, ".so", 3) && strncmp(slash, "/lib", 4) == 0;
        printf("%.*s", is_library ? rest : 6, is_library ? slash + 1 : "<path>");
        return;
    }
    size_t host_length = strlen(host);
    for (size_t at = 0; at < length; at++) {
        bool is_host = at + host_length <= length && strncmp(word + at, host, host_length) == 0 &&
                       (at == 0 || !isalnum((unsigned char)word[at - 1])) &&
                       !isalnum((unsigned char)word[at + host_length]);
        printf("%.*s", is_host ? 6 : 1, is_host ? "<host>" : word + at);
        at += is_host ? host_length - 1 : 0;
    }
}

void report_line(const struct options *options, const char *subject, const char *verdict, const char *text)
{
    char host[HOST_NAME_MAX + 1];
    host_name(host);
    printf("%-11s %-*s", subject, *verdict ? 8 : 0, verdict);
    while (*text) {
        size_t length = known_path_at(options, text);
        length += strcspn(text + length, WORD_ENDS);
        print_word(text, length, host);
        text += length;
        if (*text)
            putchar(isspace((unsigned char)*text) ? ' ' : *text);
        text += *text != '\0';
    }
    putchar('\n');
    fflush(stdout);
}

/* The value of `key` in a file of KEY=VALUE lines. */
static bool read_key(const char *folder, const char *name, const char *key, char value[PATH_MAX])
{
    char path[PATH_MAX];
    char text[8192] = "\n";
    char label[64];
    format_text(label, sizeof(label), "\n%s=", key);
    const char *found = path_join(path, folder, name) && read_small_file(path, text + 1, sizeof(text) - 1) > 0
                            ? strstr(text, label)
                            : NULL;
    if (!found)
        return false;
    found += strlen(label);
    return format_text(value, PATH_MAX, "%.*s", (int)strcspn(found, "\r\n"), found);
}

bool cann_has(const char *library)
{
    char path[PATH_MAX];
    vendor_library_path(library, path);
    return strchr(path, '/') != NULL;
}

/* The files are those that CANN's own aclsysGetVersionStr reads. */
void report_versions(const struct options *options)
{
    char text[PATH_MAX];
    struct utsname system;
    uname(&system);
    format_text(text, sizeof(text), NPUPROF_VERSION " on Linux %s, %s", system.release, system.machine);
    report_line(options, "npucollect", "", text);

    char installed[PATH_MAX] = "/usr/local/Ascend";
    char driver[PATH_MAX];
    read_key(options->sysroot, "etc/ascend_install.info", "Driver_Install_Path_Param", installed);
    format_text(driver, sizeof(driver), "%s%s", options->sysroot, installed);
    report_line(options, "driver", "", read_key(driver, "driver/version.info", "Version", text) ? text : "not found");

    bool known = read_key(vendor_home(), "share/info/runtime/version.info", "Version", text) ||
                 read_key(vendor_home(), "runtime/version.info", "Version", text);
    report_line(options, "CANN", "", known ? text : cann_has(ACL_LIBRARY) ? "unknown version" : "not found");

    known = read_key(vendor_home(), "share/info/mspti/version.info", "Version", text) ||
            read_key(vendor_home(), "tools/mspti/version.info", "Version", text);
    report_line(options, "libmspti", "", known ? text : cann_has(MSPTI_LIBRARY) ? "as shipped with CANN" : "not found");
}
