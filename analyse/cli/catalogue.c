#include "analyse/cli/catalogue.h"

#include "analyse/capture/parsed.h"
#include "analyse/decode/collected.h"
#include "analyse/decode/decode.h"
#include "analyse/decode/expansion.h"
#include "analyse/decode/samplers.h"
#include "analyse/decode/stored.h"
#include "analyse/link/link.h"
#include "analyse/model/saved.h"
#include "analyse/report/accounting.h"
#include "analyse/report/collected.h"
#include "analyse/report/jobs.h"
#include "analyse/report/report.h"
#include "analyse/report/stacks.h"
#include "analyse/report/step_costs.h"
#include "export/cluster.h"
#include "export/communication.h"
#include "export/functions.h"
#include "export/perf_files.h"
#include "schemas/views.h"

/* Entries list only the members that they need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define DECODE(function, only, raw_kinds, reads, writes) {#function, only, raw_kinds, reads, writes, function, NULL},
#define DERIVE(function, only, reads, writes) {#function, only, "", reads, writes, NULL, function},
const struct pass PASSES[] = {
#include "analyse/cli/passes.def"
};
const size_t PASS_COUNT = COUNT_OF(PASSES);

const struct output OUTPUTS[] = {
#include "analyse/cli/outputs.def"
};
const size_t OUTPUT_COUNT = COUNT_OF(OUTPUTS);

bool list_holds(const char *list, char separator, const char *name)
{
    size_t length = strlen(name);
    for (const char *item = list;; item++) {
        if (strncmp(item, name, length) == 0 && (!item[length] || item[length] == separator))
            return true;
        item = strchr(item, separator);
        if (!item)
            return false;
    }
}
