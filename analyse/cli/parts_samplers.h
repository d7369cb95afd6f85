/* The functions and views that passes_samplers.def and outputs_samplers.def name. */
