/* communication.json and communication_matrix.json, with steps as torch_npu writes them or without as msprof does. */
#ifndef INPUT_VENDOR_TEXT_COMMUNICATION_H
#define INPUT_VENDOR_TEXT_COMMUNICATION_H

#include "analyse/base/text_stream.h"

/* The spans hold until the handler returns. */
struct communication_entry {
    struct text_span step;       /* its number; empty without steps */
    struct text_span name, hash; /* the two sides of the @ in its key */
    struct text_span value;      /* JSON */
};

typedef void entry_handler(const struct communication_entry *entry, void *context);

/* Streams the file. False if it is cut short or cannot be read. */
bool read_communication(struct memory *memory, const char *path, entry_handler *handler, void *context);

#endif
