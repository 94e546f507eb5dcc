/*
 * A compaction scans the store and queues each durable entry's record again, in order with the
 * callers' records. Once all are committed, replay can start where the scan did.
 */
#include "postgres.h"

#include "journal/writer.h"
#include "rules/holder.h"
#include "rules/scan.h"
#include "rules/value.h"
#include "worker/compact.h"

/* A journal may exceed twice the live entries by this much, and by enough to pay for a scan. */
#define SLACK_BYTES (INT64CONST(1) << 20)
#define SLACK_BYTES_PER_ENTRY 16

static Scan scan = {.partition = PARTITIONS};
static int64 rewritten_bytes; /* since the last commit */
static bool requested;

static Step
visit_durable(Call *call, Scan *unused, Partition *partition, Entry *entry)
{
	int64 before = partition->records.bytes;
	bool live = entry_deadline(entry) > call->now;
	Step step = STEP_DONE;

	if (entry_is_stale(entry) || !entry_namespace(entry)->def.durable)
		return STEP_DONE;
	if (entry->kind == KIND_LEASE && live && holder_of(entry)->recorded)
		step = holder_rewrite(partition, entry);
	else if (entry->kind == KIND_KEY && (live || value_describe(entry).lease.len > 0))
		step = value_rewrite(partition, entry);
	scan_charge(&scan, partition->records.bytes - before);
	rewritten_bytes += partition->records.bytes - before;
	return step;
}

/* The figures are read with no lock, which is good enough to decide this. */
static bool
is_bloated(void)
{
	int64 excess = atomic_get(&store->journal.table_bytes) - SLACK_BYTES;

	for (uint32 slot = 0; excess > 0 && slot < store->namespace_slots; slot++)
	{
		Namespace *ns = &store->namespaces[slot];

		excess -= 2 * ((int64) sizeof(NamespaceRecord) +
					   (ns->def.durable ? atomic_get(&ns->used_bytes) : 0));
	}
	for (int i = 0; excess > 0 && i < PARTITIONS; i++)
		excess -= (int64) store->partitions[i].index.entries * SLACK_BYTES_PER_ENTRY;
	return excess > 0;
}

/* Have the next call compact, whatever the journal's size. */
void
compact_soon(void)
{
	requested = true;
}

/* Compact a little, and faster than callers have just written. Return whether there is more. */
bool
compact_some(int64 committed_bytes)
{
	Call call = {0};
	int64 callers_bytes = Max(committed_bytes - rewritten_bytes, 0);
	Step step;

	if (committed_bytes > 0)
		rewritten_bytes = 0;
	if (scan_is_done(&scan))
	{
		if (writer_is_compacting() || !(requested || is_bloated()))
			return false;
		requested = false;
		scan = (Scan){
			.kinds = 1 << KIND_LEASE | 1 << KIND_KEY, .mode = LW_EXCLUSIVE, .visit = visit_durable};
		writer_begin_compaction();
	}

	do
		step = scan_slice(&call, &scan);
	while (step == STEP_DONE && !scan_is_done(&scan) && rewritten_bytes < 2 * callers_bytes);
	if (scan_is_done(&scan))
		writer_end_compaction();
	return step == STEP_DONE;
}
