#include "schemas/flat.h"

#include "schemas/accounting.h"
#include "schemas/codes.h"
#include "schemas/kernels.h"
#include "schemas/memory_use.h"
#include "schemas/serving.h"

#include <stddef.h>

const struct flat_table FLAT_TABLES[] = {
#include "schemas/views/flat.def"
    {0}};
