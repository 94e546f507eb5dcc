/*
 * Keys are taken a slice at a time and grouped by partition. A group shares one lock hold, in which
 * its cache misses overlap. A key that is given twice keeps its order.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rules/call.h"
#include "rules/each.h"
#include "rules/holder.h"

#define SLICE_KEYS 1024

typedef struct Group
{
	const EntryName *names;
	const int *places;
	int count; /* still to do */
	KeyStep function;
	void *state;
} Group;

static Step
group_step(Call *call, void *state)
{
	Group *group = state;

	entry_prefetch(group->names, group->count);
	for (; group->count > 0; group->count--, group->names++, group->places++)
	{
		Step step = group->function(call, group->names, *group->places, group->state);

		if (step != STEP_DONE)
			return step;
	}
	return STEP_DONE;
}

/* Sort a slice's names by partition, and note where each came from. */
static void
sort_names(const Call *call, const Bytes *keys, int start, int count, EntryName *sorted,
		   int *places)
{
	static EntryName names[SLICE_KEYS];
	int next[PARTITIONS + 1] = {0};

	for (int i = 0; i < count; i++)
	{
		names[i] = call_name(call, KIND_LEASE, keys[start + i]);
		next[names[i].partition - store->partitions + 1]++;
	}
	for (int i = 1; i < PARTITIONS; i++)
		next[i] += next[i - 1];
	for (int i = 0; i < count; i++)
	{
		int at = next[names[i].partition - store->partitions]++;

		sorted[at] = names[i];
		places[at] = start + i;
	}
}

/* Run a step for each key from start to before end. */
void
each_key(Call *call, const Bytes *keys, int start, int end, KeyStep function, void *state)
{
	static EntryName names[SLICE_KEYS];
	static int places[SLICE_KEYS];
	Group group = {.function = function, .state = state};

	for (; start < end; start += SLICE_KEYS)
	{
		int count = Min(end - start, SLICE_KEYS);

		sort_names(call, keys, start, count, names, places);
		for (int i = 0; i < count;)
		{
			group.names = &names[i];
			group.places = &places[i];
			for (; i < count && names[i].partition == group.names->partition &&
				   group.count < PREFETCH_NAMES;
				 i++)
				group.count++;
			CHECK_FOR_INTERRUPTS();
			call_change(call, group.names, group_step, &group);
		}
	}
}

typedef struct Confirmation
{
	int64 *tokens;
	bool all_held;
} Confirmation;

static Step
confirm_step(Call *call, const EntryName *name, int i, void *state)
{
	Confirmation *confirmation = state;
	int64 *token = &confirmation->tokens[i];

	if (*token != 0 && holder_find_held(name, NULL, *token, call->now) == NULL)
	{
		*token = 0;
		confirmation->all_held = false;
	}
	return STEP_DONE;
}

/* Finish a call that vouches for grants. Zero the tokens lost in its wait; return false if any. */
bool
each_confirm(Call *call, const Bytes *keys, int count, int64 *tokens)
{
	Confirmation confirmation = {tokens, true};

	if (call_finish(call))
		each_key(call, keys, 0, count, confirm_step, &confirmation);
	return confirmation.all_held;
}
