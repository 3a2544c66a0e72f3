/* The runtime and driver calls that are traced. The rest, mostly queries, would swamp a trace. */
#pragma once

#include "tracepoints/cupti/library.h"

/* Learns the loaded library's numbers for them. Must come first. */
void calls_learn(void);

/* Turns their records on or off. */
CUptiResult calls_switch(bool on);

/* The name of a record's call as a program spells it; NULL if it is not one that we trace. */
const char *calls_name(const CUpti_ActivityAPI *record);
