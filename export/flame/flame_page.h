/* The style sheet and the script inside a flame graph. Neither holds any of the user's text. */
#ifndef EXPORT_FLAME_FLAME_PAGE_H
#define EXPORT_FLAME_FLAME_PAGE_H

extern const char FLAME_STYLE[];
extern const char FLAME_SCRIPT[];

#endif
