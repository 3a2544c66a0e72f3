/*
 * The one classification of records. Every figure and view goes by the class that is given here, so
 * a correction applies to all of them, and to stored and imported traces too.
 */
#pragma once

#include "analysis/order/call_role.h"
#include "analysis/order/communication.h"
#include "analysis/order/record.h"

/* What the name of a call or a kernel says about it. */
struct name_class {
	enum call_kind call_kind;
	enum call_role role;
	bool blocking, synchronous, hip;
	bool communication;
};

/* Knows the names of the CUDA runtime, the CUDA driver and HIP. */
struct name_class classify_name(const char *name, const struct communication_globs *globs);

/* Sets the record's class, and a call's kind. `name` matters only for a call or a kernel. */
void classify_record(struct record *record, struct name_class name);

/* Corrects the class of a call by a record that it made, and tells that record if it blocks. */
void classify_call_by_work(struct record *call, struct record *work);
