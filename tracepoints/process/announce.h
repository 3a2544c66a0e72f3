/* Sends this process's announcement; see tracepoints/events/announcement.h. */
#pragma once

#include <stdbool.h>

/* Never waits, and does nothing outside `cutide record`. `recorded`: a session takes its events. */
void announce_process(bool recorded);
