/*
 * The ranges that are open on each thread, as the host pass goes through time. It pairs their
 * edges, and says which of them own a call: the steps of its process, the ranges of its thread and,
 * on a helper thread (helper_threads.h), those of the thread that it works for.
 */
#pragma once

#include "analysis/order/catalog.h"
#include "analysis/order/record.h"

struct thread_ranges;

struct thread_ranges *thread_ranges_new(struct catalog *catalog);

/* Counts the ranges that never ended, and frees it. */
void thread_ranges_finish(struct thread_ranges *ranges);

/* Takes a range or an edge of one. True if the record now is a whole range, with its scope. */
bool thread_ranges_add(struct thread_ranges *ranges, struct record *record);

/* Sets the scope of any other record. Of a call that issues GPU work, it also sets `beside`.
 * Returns whether its thread is known to be a framework's helper. */
bool thread_ranges_place(struct thread_ranges *ranges, struct record *record);
