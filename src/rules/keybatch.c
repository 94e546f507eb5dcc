#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"

#include "rules/call.h"
#include "rules/keybatch.h"
#include "store/quota.h"

typedef struct KeyBatch
{
	const Bytes *keys;
	int count;
	const Bytes *new_values; /* when setting */
	int64 ttl;
	BatchRoom room; /* of the slices measured so far */
	text **values;	/* when getting */
	int64 bytes;	/* got so far */

	/* The slice. A step may cut it short. */
	EntryName *names;
	int start;
	int end;
} KeyBatch;

/* Start the next slice, and return its partitions. */
static PartitionSet
next_slice(const Call *call, KeyBatch *batch)
{
	PartitionSet partitions = 0;
	int64 bytes = 0;

	batch->start = batch->end;
	while (batch->end < batch->count && batch->end - batch->start < MAX_ATOMIC_KEYS &&
		   bytes <= ATOMIC_BYTES)
	{
		EntryName *name = &batch->names[batch->end - batch->start];

		*name = call_name(call, KIND_KEY, batch->keys[batch->end]);
		partitions |= partition_bit(name->partition);
		bytes += batch->new_values != NULL ? batch->new_values[batch->end].len : 0;
		batch->end++;
	}
	return partitions;
}

static void
run_slices(Call *call, KeyBatch *batch, LWLockMode mode, StepFunction function)
{
	batch->end = 0;
	while (batch->end < batch->count)
	{
		CHECK_FOR_INTERRUPTS();
		call_run(call, next_slice(call, batch), mode, function, batch);
	}
}

/* Return the name of a key in the slice, for a loop that is about to look them all up. */
static const EntryName *
next_name(const KeyBatch *batch, int i)
{
	const EntryName *name = &batch->names[i - batch->start];

	if ((i - batch->start) % PREFETCH_NAMES == 0)
		entry_prefetch(name, Min(batch->end - i, PREFETCH_NAMES));
	return name;
}

/* Add up the room for the slice. Looking the keys up gives a tighter bound on the growth. */
static void
measure(const KeyBatch *batch, bool look_up, BatchRoom *total)
{
	for (int i = batch->start; i < batch->end; i++)
	{
		const EntryName *name = look_up ? next_name(batch, i) : &batch->names[i - batch->start];
		Value value = {.bytes = batch->new_values[i]};
		Shape shape = value_shape(name, &value);
		Room room =
			value_room(name, look_up ? entry_next(name, KIND_KEY, NULL) : NULL, &value, &shape);

		batch_room_add(total, name, &room);
	}
}

static Step
reserve_slice(Call *call, const KeyBatch *batch, bool look_up)
{
	BatchRoom room = {0};

	measure(batch, look_up, &room);
	return batch_room_reserve(&room, call->ns, KIND_KEY);
}

static Step
set_step(Call *call, void *state)
{
	KeyBatch *batch = state;
	Step step = reserve_slice(call, batch, false);

	if (step == STEP_STORE_FULL || step == STEP_NAMESPACE_FULL)
		step = reserve_slice(call, batch, true);
	for (int i = batch->start; i < batch->end && step == STEP_DONE; i++)
	{
		const EntryName *name = next_name(batch, i);
		Value value = {
			.bytes = batch->new_values[i], .binary = false, .deadline = call->now + batch->ttl};

		step = value_put(call, name, entry_next(name, KIND_KEY, NULL), &value);
	}
	return step;
}

static Step
measure_step(Call *call, void *state)
{
	KeyBatch *batch = state;

	measure(batch, true, &batch->room);
	return STEP_DONE;
}

/* Claim the bytes for all slices, and see that the pool has the pages. */
static Step
prepay_step(Call *call, void *state)
{
	BatchRoom *room = state;
	Step step = quota_prepay(call->ns, KIND_KEY, room->growth);

	if (step != STEP_DONE || pool_reserve(room->growth / PAGE_BYTES, HEADROOM_FOR_KEYS))
		return step;
	quota_refund();
	return STEP_NO_PAGES;
}

static void
refund(int code, Datum unused)
{
	quota_refund();
}

/* Set more than one slice, so that a batch which does not fit is refused before any of it. */
static void
set_prepaid(Call *call, KeyBatch *batch)
{
	run_slices(call, batch, LW_SHARED, measure_step);
	call_change(call, batch->names, prepay_step, &batch->room);
	PG_ENSURE_ERROR_CLEANUP(refund, 0);
	run_slices(call, batch, LW_EXCLUSIVE, set_step);
	PG_END_ENSURE_ERROR_CLEANUP(refund, 0);
	quota_refund();
}

static EntryName *
slice_names(int count)
{
	return palloc(Min(count, MAX_ATOMIC_KEYS) * sizeof(EntryName));
}

void
keys_set(Call *call, const Bytes *keys, const Bytes *values, int count, int64 ttl)
{
	KeyBatch batch = {.keys = keys,
					  .count = count,
					  .new_values = values,
					  .ttl = ttl,
					  .names = slice_names(count)};
	PartitionSet partitions = next_slice(call, &batch);

	if (batch.end < count)
		set_prepaid(call, &batch);
	else if (count > 0)
		call_run(call, partitions, LW_EXCLUSIVE, set_step, &batch);
	(void) call_finish(call);
}

static Step
get_step(Call *call, void *state)
{
	KeyBatch *batch = state;
	int64 bytes = 0;
	int i;

	if (batch->bytes > (int64) MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the values come to more than an array can hold"));
	for (i = batch->start; i < batch->end && bytes <= ATOMIC_BYTES; i++)
	{
		Found found;
		Step step = value_find(call, next_name(batch, i), &found);

		if (step != STEP_DONE)
			return step;
		batch->values[i] = found.live ? value_copy_text(found.entry) : NULL;
		bytes += found.live ? entry_payload(found.entry)->size : 0;
	}
	batch->end = i;
	batch->bytes += bytes;
	return STEP_DONE;
}

/* Give each key's value, or NULL. */
void
keys_get(Call *call, const Bytes *keys, int count, text **values)
{
	KeyBatch batch = {.keys = keys, .count = count, .values = values, .names = slice_names(count)};

	run_slices(call, &batch, LW_SHARED, get_step);
	(void) call_finish(call);
}
