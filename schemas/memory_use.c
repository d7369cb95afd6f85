#include "schemas/memory_use.h"

const struct enumerator MEMORY_CATEGORIES[] = {{HELD_OLDER, "older than the capture"},
                                               {HELD_PARAMETERS, "parameters"},
                                               {HELD_OPTIMIZER_STATE, "optimizer state"},
                                               {HELD_GRADIENTS, "gradients"},
                                               {HELD_ACTIVATIONS, "activations"},
                                               {HELD_TEMPORARIES, "temporaries"},
                                               {HELD_OTHER, "other"},
                                               {0}};

const struct enumerator SHARE_KINDS[] = {{SHARE_CATEGORY, "category"},
                                         {SHARE_OPERATOR, "operator"},
                                         {SHARE_LINE, "line"},
                                         {SHARE_MODULE, "module"},
                                         {SHARE_OLDER, "older"},
                                         {SHARE_CANN, "cann"},
                                         {0}};

const struct enumerator LEAK_CHECKS[] = {
    {LEAKS_SOUGHT, "done"}, {LEAKS_NEED_STEPS, "too_few_steps"}, {LEAKS_NEED_BLOCKS, "no_allocations"}, {0}};
