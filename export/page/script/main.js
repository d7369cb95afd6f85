/** Starts the report. */
document.documentElement.classList.add('loaded');
