/*
 * Entries are copied a slice at a time, and handed on with no lock held.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "rules/call.h"
#include "rules/holder.h"
#include "rules/idset.h"
#include "rules/listing.h"
#include "rules/scan.h"
#include "rules/value.h"
#include "rules/waiter.h"

typedef struct Collector
{
	const Listing *listing;
	EntryName name; /* when looking at only one */
	List *items;
} Collector;

static text *
text_of(Bytes bytes)
{
	return cstring_to_text_with_len(bytes.data, bytes.len);
}

static void
describe_lease(Call *call, Entry *entry, Listed *item)
{
	Holder *holder = holder_of(entry);

	item->owner = text_of(holder_owner(entry_name(entry).partition, holder));
	item->token = holder_report(call, entry);
	item->shared = holder->shared;
	item->released = holder->released;
}

static void
describe_waiter(Entry *entry, Listed *item)
{
	Waiter *waiter = waiter_of(entry);

	item->owner = text_of((Bytes){waiter->owner, waiter->owner_len});
	item->token = waiter->ticket;
	item->shared = waiter->shared;
	item->pid = waiter->pid;
	item->since = waiter->since;
}

static void
describe_key(Entry *entry, bool with_value, Listed *item)
{
	Value value = value_describe(entry);

	item->size = value.bytes.len;
	item->token = value.token;
	item->lease = value.lease.len > 0 ? text_of(value.lease) : NULL;
	item->value = with_value ? value_copy_if_text(entry) : NULL;
}

static void
collect(Call *call, Collector *collector, Entry *entry, Moment deadline)
{
	Listed *item = palloc(sizeof(Listed));

	*item = (Listed){.slot = entry->slot, .key = text_of(entry_key(entry)), .deadline = deadline};
	if (entry->kind == KIND_LEASE)
		describe_lease(call, entry, item);
	else if (entry->kind == KIND_WAITER)
		describe_waiter(entry, item);
	else if (entry->kind == KIND_KEY)
		describe_key(entry, collector->listing->with_values, item);
	else
		item->size = idset_of(entry).size->count;
	collector->items = lappend(collector->items, item);
}

static Step
name_step(Call *call, void *state)
{
	Collector *collector = state;
	Kind kind = collector->listing->kind;

	call_depends_on(call, &collector->name);
	foreach_entry (entry, &collector->name, kind)
	{
		Found found = {entry, entry_deadline(entry) > call->now, entry_deadline(entry)};
		Step step = kind == KIND_KEY ? value_check(call, entry, &found) : STEP_DONE;

		if (step != STEP_DONE)
			return step;
		if (found.live)
			collect(call, collector, entry, found.deadline);
	}
	return STEP_DONE;
}

/* Showing a token is a change to its grant. */
static LWLockMode
lock_mode_for(Kind kind)
{
	return kind == KIND_LEASE ? LW_EXCLUSIVE : LW_SHARED;
}

static List *
collect_name(Call *call, const Listing *listing, EntryName name)
{
	Collector collector = {.listing = listing, .name = name};

	call_run(call, partition_bit(name.partition), lock_mode_for(listing->kind), name_step,
			 &collector);
	return collector.items;
}

/* Return the live entries, as Listed items, of one key. */
List *
list_name(Call *call, Kind kind, Bytes key)
{
	List *items = collect_name(call, &(Listing){.kind = kind}, call_name(call, kind, key));

	(void) call_finish(call);
	return items;
}

static bool
is_listed(const Listing *listing, int slot)
{
	return listing->ns_ids[slot] != 0 && listing->ns_ids[slot] == store->namespaces[slot].def.id;
}

static Step
visit_listed(Call *call, Scan *scan, Partition *partition, Entry *entry)
{
	Collector *collector = scan->state;
	Bytes prefix = collector->listing->prefix;
	bool attached;

	if (!is_listed(collector->listing, entry->slot) || entry_is_stale(entry) ||
		!bytes_equal((Bytes){entry->key, Min(entry_key(entry).len, prefix.len)}, prefix) ||
		(entry->kind == KIND_WAITER && waiter_of(entry)->ticket == DRAINER_TICKET))
		return STEP_DONE;
	attached = entry->kind == KIND_KEY && value_describe(entry).lease.len > 0;
	if (attached || entry_deadline(entry) > call->now)
		collect(call, collector, entry, entry_deadline(entry));
	if (collector->listing->with_values)
		scan_charge(scan, entry_payload(entry)->size);
	return STEP_DONE;
}

/* Hand on a slice's items, and return false if that was enough. */
static bool
emit_all(Call *call, const Listing *listing, List *items)
{
	ListCell *cell;

	foreach (cell, items)
	{
		Listed *item = lfirst(cell);

		/* An attached key takes a second lock, which a scan cannot wait for. */
		if (item->lease != NULL)
		{
			List *live =
				collect_name(call, listing, name_of(item->slot, KIND_KEY, bytes_in(item->key)));

			if (live == NIL || !is_listed(listing, item->slot))
				continue;
			item = linitial(live);
		}
		if (!listing->emit(item, listing->state))
			return false;
	}
	return true;
}

/* What a view does not show may be missing because of any reset or drop. */
static void
depend_on_namespaces(Call *call)
{
	partitions_lock_any(LW_SHARED);
	for (uint32 slot = 0; slot < store->namespace_slots; slot++)
		call_needs(call, store->namespaces[slot].changed_in);
	partitions_unlock();
}

/* Hand on each live entry of a kind. One that is there throughout comes exactly once. */
void
list_entries(Call *call, const Listing *listing)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pg_tenure listing", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(scratch);
	Collector collector = {.listing = listing};
	Scan scan = {.kinds = 1 << listing->kind,
				 .mode = lock_mode_for(listing->kind),
				 .visit = visit_listed,
				 .state = &collector};
	bool wanted = true;

	while (wanted && !scan_is_done(&scan))
	{
		(void) scan_slice(call, &scan);
		wanted = emit_all(call, listing, collector.items);
		collector.items = NIL;
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(scratch);
	if (listing->kind != KIND_LEASE && listing->kind != KIND_KEY)
		return;
	if (call->ns == NULL)
		depend_on_namespaces(call);
	(void) call_finish(call);
}
