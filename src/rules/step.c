#include "postgres.h"

#include "miscadmin.h"

#include "rules/step.h"
#include "store/quota.h"
#include "store/resize.h"

/* Run a step until it is done, or lacks room that growing the pool does not give. */
Step
step_run(Call *call, PartitionSet set, LWLockMode mode, StepFunction function, void *state)
{
	for (;;)
	{
		Step step;

		partitions_lock(set, mode);
		call->now = clock_now();
		if (call->ns != NULL)
		{
			if (unlikely(call->ns->def.id != call->ns_id))
				ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("namespace %s was dropped", bytes_quoted(bytes_of(call->ns_name))));
			call_needs(call, call->ns->changed_in);
		}
		step = function(call, state);
		set |= partitions_unlock();
		if (step != STEP_AGAIN && (step != STEP_NO_PAGES || !resize_grow(pool_shortage)))
			return step;
		CHECK_FOR_INTERRUPTS();
	}
}

static Step
reserve(Namespace *ns, Kind kind, int64 growth, uint32 pages, Headroom headroom)
{
	Step step = growth > 0 ? quota_claim(ns, kind, growth) : STEP_DONE;

	return step != STEP_DONE || pages == 0 || pool_reserve(pages, headroom) ? step : STEP_NO_PAGES;
}

static Headroom
headroom_for(Kind kind)
{
	return kind_has_payload(kind) ? HEADROOM_FOR_KEYS : HEADROOM_FOR_LEASES;
}

/* Reserve the room for the next change. */
Step
room_reserve(Partition *partition, Namespace *ns, const Room *room)
{
	uint32 pages = 0;

	if (room->record_bytes > 0)
		pages += queue_pages_needed(&partition->records, room->record_bytes);
	if (room->event_bytes > 0)
		pages += queue_pages_needed(&partition->events, room->event_bytes);
	if (room->shape == NULL)
		return reserve(ns, KIND_LEASE, 0, pages, HEADROOM_FOR_REMOVALS);
	pages += entry_pages_needed(partition, room->shape);
	return reserve(ns, room->shape->kind, room->growth, pages, headroom_for(room->shape->kind));
}

void
batch_room_add(BatchRoom *batch, const EntryName *name, const Room *room)
{
	batch->count++;
	batch->partitions |= partition_bit(name->partition);
	batch->size_classes |= UINT64CONST(1) << room->shape->size_class;
	batch->bytes += room->shape->cost + room->record_bytes + room->event_bytes;
	batch->growth += Max(room->growth, 0);
}

/*
 * Return a bound on a batch's pages: its bytes with some waste, and in each partition a page that
 * it has only begun for each size class, for the two queues, and two for the index.
 */
uint32
batch_room_pages(const BatchRoom *batch)
{
	int partitions = pg_popcount64(batch->partitions);
	int slabs = Min(batch->count, partitions * pg_popcount64(batch->size_classes));

	return (uint32) ((batch->bytes + batch->bytes / 16) / PAGE_BYTES) + 1 + slabs + 4 * partitions;
}

/* Reserve so much that room_reserve() succeeds for each change in the batch. */
Step
batch_room_reserve(const BatchRoom *batch, Namespace *ns, Kind kind)
{
	return reserve(ns, kind, batch->growth, batch_room_pages(batch), headroom_for(kind));
}
