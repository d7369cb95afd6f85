/* The side files of a PyTorch capture, and its FRAMEWORK folder. */
#ifndef INPUT_TORCH_NPU_OPEN_H
#define INPUT_TORCH_NPU_OPEN_H

#include "analyse/capture/capture.h"

/* Takes the entries of the capture's folder. Call it after open_cann, whose anchors it prefers. */
bool open_framework(struct capture *capture, const struct listing *listing, struct error *error);

#endif
