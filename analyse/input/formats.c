#include "analyse/input/cann/open.h"
#include "analyse/input/collected/open.h"
#include "analyse/input/kineto/open.h"
#include "analyse/input/service/open.h"
#include "analyse/input/torch_npu/open.h"
#include "analyse/input/vendor_db/open.h"
#include "analyse/input/vendor_folders.h"
#include "analyse/input/vendor_text/open.h"

/* Entries list only the members that they need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

const struct input_format INPUT_FORMATS[] = {
#include "schemas/inputs.def"
};
const size_t INPUT_FORMAT_COUNT = COUNT_OF(INPUT_FORMATS);
