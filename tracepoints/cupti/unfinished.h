/*
 * The detection of unfinished kernels, which hold CUPTI's buffers back; a hung one does so for
 * ever. A forced flush would reveal them too, but a kernel that was only slow would lose its times.
 * So this scans a copy of the in-flight buffers.
 */
#pragma once

/* Writes an event for each device's earliest pending kernel, if the last scan found it too. */
void unfinished_report(void);
