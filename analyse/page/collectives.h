/* What the report calls a group of collectives. */
#ifndef PAGE_COLLECTIVES_H
#define PAGE_COLLECTIVES_H

#include "analyse/model/profile.h"

/* By its use, such as tp, or else by the digits that its collectives have in their names. It reads group_run. */
const char *name_group(const struct profile *profile, string_id hash);

#endif
