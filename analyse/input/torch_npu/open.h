/* The side files of a PyTorch capture, and its FRAMEWORK folder. */
#ifndef INPUT_TORCH_NPU_OPEN_H
#define INPUT_TORCH_NPU_OPEN_H

#include "analyse/capture/capture.h"

void recognise_torch_npu(struct folder_survey *folder);
bool is_framework_capture_name(const char *name);
bool open_torch_npu(struct capture *capture, struct error *error);

/* Opens whichever of a PROF folder, a FRAMEWORK folder and the side files are among the entries of the capture's
 * folder. */
bool open_vendor_parts(struct capture *capture, const struct listing *listing, bool may_lack_profiler,
                       struct error *error);

#endif
