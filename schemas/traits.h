/* What kind of capture and run this is. Passes, outputs, views and cells name the traits that switch them. */
#ifndef SCHEMAS_TRAITS_H
#define SCHEMAS_TRAITS_H

enum trait {
    TRAIT_MSPROF_LAYOUT = 1 << 0,    /* a PROF folder on its own, which gets msprof's layout */
    TRAIT_CANN = 1 << 1,             /* has a PROF folder */
    TRAIT_FRAMEWORK = 1 << 2,        /* has a FRAMEWORK folder */
    TRAIT_CANN_LEVEL0 = 1 << 3,      /* CANN ran at level 0, and described no kernel or collective task */
    TRAIT_TORCH_LEVEL0 = 1 << 4,     /* PyTorch's Level0: fewer columns, and no CANN calls in the trace */
    TRAIT_LEVEL_NONE = 1 << 5,       /* PyTorch's Level_none: no kernel reports */
    TRAIT_CONTEXTS = 1 << 6,         /* the chip has mix kernels and task contexts */
    TRAIT_SELECTION = 1 << 7,        /* --steps or --time was given */
    TRAIT_COLLECTED = 1 << 8,        /* has streams written by npucollect */
    TRAIT_MSPTI = 1 << 9,            /* device work comes from mspti records */
    TRAIT_KINETO = 1 << 10,          /* operators come from PyTorch's own trace */
    TRAIT_DEVICE = 1 << 11,          /* NPU activity was captured, by whatever means */
    TRAIT_VENDOR_DB = 1 << 12,       /* only the vendor's database is left, and no raw data */
    TRAIT_VENDOR_TEXT = 1 << 13,     /* only the vendor's text exports are left */
    TRAIT_GPU = 1 << 14,             /* device work comes from a GPU, by PyTorch's own trace */
    TRAIT_SERVICE_RECORDS = 1 << 15, /* has msServiceProfiler's databases, as one of the next two */
    TRAIT_SERVER = 1 << 16,          /* is all of those of an inference server */
    TRAIT_SERVER_WORKER = 1 << 17,   /* is of a process that ran a server's batches */
    TRAIT_EVERY_CLASS = 1 << 18,     /* the accounts hold steps of all classes, which their reader keeps apart */
};

/* Holds if the capture has every trait of `when` and none of `unless`. */
struct condition {
    unsigned when, unless;
};

static inline int condition_holds(struct condition condition, unsigned traits)
{
    return (traits & condition.when) == condition.when && !(traits & condition.unless);
}

#endif
