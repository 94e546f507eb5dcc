/*
 * Running the steps of a SQL call, and waiting before its answer.
 */
#ifndef TENURE_CALL_H
#define TENURE_CALL_H

#include "rules/step.h"

extern void call_run(Call *call, PartitionSet set, LWLockMode mode, StepFunction function,
					 void *state);
extern void call_refuse(const Call *call, Step reason) __attribute__((noreturn));
extern bool call_finish(Call *call);

/* Run a step that changes one name. */
static inline void
call_change(Call *call, const EntryName *name, StepFunction function, void *state)
{
	call_run(call, partition_bit(name->partition), LW_EXCLUSIVE, function, state);
}

#endif
