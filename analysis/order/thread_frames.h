/* The frames that are open on each thread during the host pass, which give a call its stack. */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

struct thread_frames;

struct thread_frames *thread_frames_new(struct catalog *catalog);
void thread_frames_free(struct thread_frames *frames);

/* Takes a RECORD_FRAME. Records must come by start, the longer first. */
void thread_frames_add(struct thread_frames *frames, const struct record *frame);

/*
 * Turns the definition that a call refers to, or else the frames around it, into its stack. That of
 * a framework's helper thread goes on from the stack of the thread that waits in backward().
 */
void thread_frames_place(struct thread_frames *frames, struct record *call, bool on_helper);
