#include "postgres.h"

#include "miscadmin.h"

#include "rules/holder.h"
#include "rules/reclaim.h"
#include "rules/value.h"
#include "store/claim.h"
#include "store/wheel.h"

/* A lease that is pinned past its deadline is looked at again after this long. */
#define PINNED_RETRY USECS_PER_MSEC

#define VISITS_PER_CLOCK_READ 16

typedef struct Slice
{
	Partition *partition;
	Moment due_by;
	int64 removed;
	bool finished;
} Slice;

/* Find out until when an entry has to be kept. */
static Step
kept_until(Call *call, Entry *entry, Moment *until)
{
	Value value;
	Entry *holder;
	Step step;

	*until = entry_is_stale(entry) ? 0 : entry_deadline(entry);
	if (entry_is_stale(entry) || entry->kind == KIND_CACHE)
		return STEP_DONE;
	if (entry->kind == KIND_LEASE)
	{
		if (holder_of(entry)->pins > 0)
			*until = Max(*until, call->now + PINNED_RETRY);
		return STEP_DONE;
	}
	value = value_describe(entry);
	if (value.lease.len == 0)
		return STEP_DONE;
	step = value_find_lease(call, entry->slot, value.lease, value.token, &holder);
	if (step != STEP_DONE)
		return step;

	/* The journal does not have this flag, so a loaded lease gets it here. */
	if (holder != NULL)
		holder_of(holder)->has_keys = true;
	*until = holder != NULL ? entry_deadline(holder) : 0;
	return STEP_DONE;
}

static Step
reclaim_entry(Partition *partition, Entry *entry, int64 *removed)
{
	Step step = STEP_DONE;

	if (entry->kind != KIND_LEASE)
		entry_remove(partition, entry);
	else if (entry_is_stale(entry))
		holder_discard(partition, entry);
	else
	{
		EntryName name = entry_name(entry);

		step = holder_reclaim(&name, entry);
	}
	if (step == STEP_DONE)
	{
		partition->counters[COUNT_RECLAIMED]++;
		(*removed)++;
	}
	return step;
}

static Step
visit_due(Call *call, Slice *slice, Entry *entry)
{
	Moment until;
	Step step = kept_until(call, entry, &until);

	slice->partition->counters[COUNT_VISITED]++;
	if (step != STEP_DONE)
		return step;
	if (until <= call->now)
		return reclaim_entry(slice->partition, entry, &slice->removed);
	entry->deadline = entry->kind == KIND_KEY ? until : entry_deadline(entry);
	entry_revisit_at(slice->partition, entry, until);
	return STEP_DONE;
}

static Step
slice_step(Call *call, void *state)
{
	Slice *slice = state;
	Partition *partition = slice->partition;
	Step step = STEP_DONE;
	int visits = 0;

	while (step == STEP_DONE && visits < SLICE_ENTRIES)
	{
		Entry *entry = wheel_due(&partition->wheel, slice->due_by);

		slice->finished = entry == NULL;
		if (slice->finished)
			break;
		step = visit_due(call, slice, entry);
		if (++visits % VISITS_PER_CLOCK_READ == 0 && clock_now() - call->now > SLICE_USECS)
			break;
	}
	if (slice->finished)
	{
		entry_trim(partition);
		queue_trim(&partition->records);
		queue_trim(&partition->events);
	}
	if (visits > 0)
	{
		int64 held = clock_now() - call->now;

		partition->counters[COUNT_SLICES]++;
		partition->longest_hold = Max(partition->longest_hold, held);
	}
	return step;
}

/* Reclaim a slice of what was due by some past time. Return whether there is more to do now. */
bool
reclaim_slice(Partition *partition, Moment due_by, int64 *removed)
{
	Slice slice = {.partition = partition, .due_by = due_by};
	Call call = {0};
	Step step;

	CHECK_FOR_INTERRUPTS();
	step = step_run(&call, partition_bit(partition), LW_EXCLUSIVE, slice_step, &slice);
	*removed += slice.removed;
	return step == STEP_DONE && !slice.finished;
}

/* Return when a partition's latest turn began. Partitions, and databases, take turns evenly. */
Moment
reclaim_last_turn(const Partition *partition, Moment now)
{
	int64 interval = atomic_get(&store->cleanup_interval);
	int64 offset =
		(int64) (store->seed % interval) + interval * (partition - store->partitions) / PARTITIONS;

	return now - ((now - offset) % interval + interval) % interval;
}

/* Record that a turn has been served, unless it already was. The partition must be claimed. */
void
reclaim_mark_served(Partition *partition, Moment turn)
{
	partitions_lock(partition_bit(partition), LW_EXCLUSIVE);
	if (turn > partition->served_turn)
	{
		partition->served_turn = turn;
		partition->last_flush_at = clock_now();
		partition->counters[COUNT_FLUSHES]++;
	}
	partitions_unlock();
}

static void
flush_partition(Partition *partition, int64 *removed)
{
	Moment now = clock_now();

	while (reclaim_slice(partition, now, removed))
		;
	reclaim_mark_served(partition, reclaim_last_turn(partition, now));
}

/* Reclaim all that is gone by now, and return how many entries this call removed. */
int64
reclaim_everything(void)
{
	PartitionSet left = ALL_PARTITIONS;
	int64 removed = 0;

	/* Competing flushers share the work: each waits only when nothing else is left to claim. */
	for (int round = 0; left != 0; round++)
	{
		for (PartitionSet rest = left; rest != 0;)
		{
			Partition *partition = partition_pop(&rest);
			int claim = CLAIM_FLUSH + (int) (partition - store->partitions);

			if (round > 0)
				claim_take(claim);
			else if (!claim_try(claim))
				continue;
			flush_partition(partition, &removed);
			claim_release(claim);
			left &= ~partition_bit(partition);
		}
	}
	return removed + sweep_if_wanted();
}

static Step
visit_swept(Call *call, Scan *scan, Partition *partition, Entry *entry)
{
	Moment until;
	Step step;

	/* Expired leases are left to the wheel, so that a sweep needs no room and cannot fail. */
	if (entry->kind == KIND_LEASE && !entry_is_stale(entry))
		return STEP_DONE;
	step = kept_until(call, entry, &until);
	if (step != STEP_DONE || until > call->now)
		return step;
	return reclaim_entry(partition, entry, &((Sweep *) scan->state)->removed);
}

void
sweep_begin(Sweep *sweep)
{
	*sweep = (Sweep){.scan = {.kinds = ALL_KINDS & ~(1 << KIND_WAITER),
							  .mode = LW_EXCLUSIVE,
							  .visit = visit_swept,
							  .state = sweep},
					 .request = atomic_get(&store->sweeps_wanted)};
}

/* Take a sweep one slice further, and return whether there is more to do. */
bool
sweep_slice(Sweep *sweep)
{
	Call call = {0};

	(void) scan_slice(&call, &sweep->scan);
	if (!scan_is_done(&sweep->scan))
		return true;
	atomic_raise(&store->sweeps_done, sweep->request);
	return false;
}

/* Sweep the whole store if anything calls for it, and return how many entries that removed. */
int64
sweep_if_wanted(void)
{
	Sweep sweep;

	if (!sweep_is_wanted())
		return 0;
	sweep_begin(&sweep);
	while (sweep_slice(&sweep))
		;
	return sweep.removed;
}
