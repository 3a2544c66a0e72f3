/*
 * Names the kernels that hold CUPTI's buffers back, as a hung one does for ever. A forced flush
 * would tell too, but a kernel that was only slow would lose its times. So this reads a copy of the
 * buffers.
 */
#pragma once

/* Writes an event for the first kernel of each device that was unfinished at the last look too. */
void unfinished_report(void);
