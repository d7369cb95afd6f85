/* Joins mspti's records into the tables that CANN's raw files fill, so that every later pass serves both. */
#ifndef LINK_ACTIVITIES_H
#define LINK_ACTIVITIES_H

#include "analyse/link/link.h"

linker link_activities, link_activity_marks, link_activity_memory;

#endif
