/* A what-if question as the user writes it: terms such as `kernel:gemm*=2x`, joined by `+`. */
#pragma once

#include "analysis/table/report.h"

#define MAX_TERMS 16

/* Those before SUBJECT_LINK take a pattern. */
enum subject_kind {
	SUBJECT_KERNEL,
	SUBJECT_RANGE,
	SUBJECT_SITE,
	SUBJECT_LINK,
	SUBJECT_COMM,
	SUBJECT_HOST,
	SUBJECT_KIND_COUNT
};

struct term {
	enum subject_kind kind;
	char *pattern; /* owned; NULL for a kind that takes none */
	double factor; /* 1 or more; infinite for `free` */
};

typedef struct question {
	struct term terms[MAX_TERMS];
	unsigned count;
} Question;

/* The caller owns the result. NULL, with a usage error, for a text that is no question. */
struct question *question_parse(const char *text, GError **error);
void question_free(struct question *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Question, question_free)

/* Whether each of them is a question. */
bool questions_check(const struct questions *questions, GError **error);
