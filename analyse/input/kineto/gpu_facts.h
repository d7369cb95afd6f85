/* What must be known of a GPU's trace before it is decoded. */
#ifndef INPUT_KINETO_GPU_FACTS_H
#define INPUT_KINETO_GPU_FACTS_H

#include "analyse/capture/capture.h"

/* The member of the metadata that names the model of the GPU. */
#define GPU_MODEL_KEY "gpu"

/*
 * If the trace has a GPU's work and the capture no NPU's, sets TRAIT_GPU, the devices, and the metadata on the GPU.
 * The job's size and its groups are taken from a trace of the CPU too. PyTorch writes the GPU's events last, so this
 * scans the whole trace.
 */
void take_gpu_facts(struct capture *capture, const char *path);

#endif
