/*
 * Cycles: a profiler with a repeating schedule writes a file for each time that it is on. Each file
 * arrives as a process of its own, with its own time base and correlation ids. Those of one process
 * are joined into the first, which is then untraced between them.
 */
#pragma once

#include "analysis/order/catalog.h"

/* Whether two processes have all that cycles of one have in common. It ignores their times. */
bool cycles_alike(const struct process *a, const struct process *b);

/* Takes the later cycles out of the catalog's processes. Devices are not merged yet. */
void cycles_join(struct catalog *catalog);
