#include "analyse/engine/catalogue.h"

#include "analyse/input/collected/open.h"
#include "analyse/input/kineto/open.h"
#include "analyse/input/perf/open.h"
#include "analyse/input/service/open.h"
#include "analyse/input/vendor_db/open.h"
#include "analyse/model/passes.h"
#include "analyse/model/rank_digest.h"
#include "export/core/functions.h"
#include "export/csv/service_csv.h"
#include "export/flame/perf_files.h"
#include "export/json/cluster.h"
#include "export/json/communication.h"
#include "export/page/detail.h"
#include "schemas/views.h"

/* Entries list only the members that they need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define DECODE(function, only, raw_kinds, reads, writes) {#function, only, raw_kinds, reads, writes, function, NULL},
#define DERIVE(function, only, reads, writes) {#function, only, "", reads, writes, NULL, function},
const struct pass PASSES[] = {
#include "schemas/passes.def"
};
const size_t PASS_COUNT = COUNT_OF(PASSES);

const struct output OUTPUTS[] = {
#include "schemas/outputs.def"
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
