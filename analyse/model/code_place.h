/* A place in Python code, from the text of a frame: "folder/file.py(12): name". */
#ifndef MODEL_CODE_PLACE_H
#define MODEL_CODE_PLACE_H

#include "analyse/base/text_stream.h"

/* Its spans point into the frame's text. */
struct code_place {
    struct text_span file, function;
    int64_t line;
    bool is_users; /* not of Python itself or of an installed package */
};

/* False for any other text, such as that of a built-in function or a module. */
bool read_code_place(const char *frame, struct code_place *place);

#endif
