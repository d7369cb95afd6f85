/* The functions and views that passes_collected.def and outputs_collected.def name. */
