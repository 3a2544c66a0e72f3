#include "plugin/babeltrace2/import/kineto_frame.h"

#include <string.h>

#define MODULE_PREFIX "nn.Module: "

/* As "nn.Module: Linear_83". The number counts instances, and without it like layers are one. */
static void read_module(const char *name, struct event *stack, struct batch *batch)
{
	const char *mark = strrchr(name, '_');
	bool numbered = mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")];
	stack->kind = FRAME_MODULE;
	stack->name = batch_text(batch, name, numbered ? (size_t)(mark - name) : strlen(name));
}

/* As "torch/nn/modules/linear.py(124): forward". */
static void read_function(const char *name, struct event *stack, struct batch *batch)
{
	const char *close = g_strrstr(name, "): "), *digits = close;
	while (digits && digits > name && g_ascii_isdigit(digits[-1]))
		digits--;
	if (digits == close || digits == name || digits[-1] != '(')
		return;
	uint64_t line = g_ascii_strtoull(digits, NULL, 10);
	stack->kind = FRAME_PYTHON_FUNCTION;
	stack->file = batch_text(batch, name, digits - 1 - name);
	stack->line = line <= UINT32_MAX ? line : 0;
	stack->name = batch_string(batch, close + strlen("): "));
}

void kineto_add_frame(const GString *name, struct event *frame, struct batch *batch)
{
	struct event stack = { .type = EVENT_STACK };
	if (g_str_has_prefix(name->str, MODULE_PREFIX))
		read_module(name->str + strlen(MODULE_PREFIX), &stack, batch);
	else
		read_function(name->str, &stack, batch);
	if (!stack.name || frame->end_ns == 0)
		return;
	frame->stack_id = batch_stack(batch, &stack);
	batch_add(batch, frame);
}
