#include "postgres.h"

#include "miscadmin.h"

#include "rules/scan.h"

static bool
has_wanted_kind(const Scan *scan, const Partition *partition)
{
	for (int kind = 0; kind < KINDS; kind++)
	{
		if ((scan->kinds & 1 << kind) != 0 && partition->entries[kind] > 0)
			return true;
	}
	return false;
}

/* Visit the bucket at the scan's position, and move on unless that removed something. */
static Step
scan_bucket(Call *call, Scan *scan, Partition *partition)
{
	HashIndex *index = &partition->index;
	uint32 entries = index->entries;

	for (Entry *entry = hindex_scan_next(index, scan->position, NULL); entry != NULL;
		 entry = hindex_scan_next(index, scan->position, entry))
	{
		Step step = STEP_DONE;

		scan->work++;
		if ((scan->kinds & 1 << entry->kind) != 0)
			step = scan->visit(call, scan, partition, entry);
		if (step != STEP_DONE || index->entries != entries)
			return step;
	}
	scan->work++;
	scan->position = hindex_scan_advance(index, scan->position);
	return STEP_DONE;
}

static Step
slice_step(Call *call, void *state)
{
	Scan *scan = state;
	Partition *partition = &store->partitions[scan->partition];
	Step step = STEP_DONE;

	if (!has_wanted_kind(scan, partition))
		scan->position = SCAN_END;
	scan->work = 0;
	while (step == STEP_DONE && scan->position < SCAN_END && scan->work < SLICE_ENTRIES)
		step = scan_bucket(call, scan, partition);
	if (call->ns == NULL || call->ns->def.durable)
		call_needs(call, partition->last_change);
	return step;
}

/* Take a scan that is not done one slice further. */
Step
scan_slice(Call *call, Scan *scan)
{
	Step step;

	CHECK_FOR_INTERRUPTS();
	if ((scan->kinds & 1 << KIND_CACHE) == 0)
		scan->partition = Max(scan->partition, CACHE_PARTITIONS);
	step = step_run(call, UINT64CONST(1) << scan->partition, scan->mode, slice_step, scan);
	if (scan->position == SCAN_END)
	{
		scan->partition++;
		scan->position = 0;
	}
	return step;
}
