/*
 * Keeps an entry's slot, pages, index link, wheel link and accounting in step. Nothing here can
 * fail: the caller has reserved the pages.
 */
#include "postgres.h"

#include "store/entry.h"
#include "store/quota.h"
#include "store/slab.h"
#include "store/wheel.h"

/* Start loading what looking up some names will read, so that their cache misses overlap. */
void
entry_prefetch(const EntryName *names, int count)
{
	const Ref *links[PREFETCH_NAMES];
	int chains = 0;

	Assert(count <= PREFETCH_NAMES);
	for (int i = 0; i < count && count > 1; i++)
	{
		const HashIndex *index = &names[i].partition->index;

		if (index->buckets > 0)
			__builtin_prefetch(
				links[chains++] = hindex_bucket(index, hindex_bucket_number(index, names[i].hash)));
	}
	hindex_prefetch_chains(links, chains);
}

static int64
cost_of(int size_class, uint32 pages)
{
	return slab_slot_bytes(size_class) + INDEX_BYTES_PER_ENTRY + (int64) pages * PAGE_BYTES;
}

Shape
entry_shape(Kind kind, int key_len, uint32 payload, size_t body)
{
	uint32 bytes = (uint32) (offsetof(Entry, key) + key_len + body);
	Shape shape = {.kind = kind, .payload = payload, .pages = payload_pages(payload)};

	if (kind_has_payload(kind))
		bytes += payload_inline_bytes(payload);
	shape.size_class = slab_class_for(bytes);
	shape.cost = cost_of(shape.size_class, shape.pages);
	return shape;
}

static uint32
pages_of(Entry *entry)
{
	return kind_has_payload(entry->kind) ? payload_pages(entry_payload(entry)->size) : 0;
}

int64
entry_cost(Entry *entry)
{
	return entry != NULL ? cost_of(entry->size_class, pages_of(entry)) : 0;
}

uint32
entry_pages_needed(const Partition *partition, const Shape *shape)
{
	return shape->pages + slab_needs_page(partition, shape->size_class) +
		   hindex_pages_needed(&partition->index, 1);
}

/* Create an entry, whose payload and body the caller fills in. */
Entry *
entry_create(const EntryName *name, const Shape *shape, Moment deadline)
{
	Partition *partition = name->partition;
	Ref ref = slab_push(partition, shape->size_class);
	Entry *entry = ref_address(ref);

	AssertLocked(partition);
	*entry = (Entry){.deadline = deadline,
					 .key_last = name->key.len - 1,
					 .size_class = shape->size_class,
					 .kind = shape->kind,
					 .slot = name->slot,
					 .generation = name_namespace(name)->generation};
	memcpy(entry->key, name->key.data, name->key.len);
	if (kind_has_payload(shape->kind))
	{
		entry_payload(entry)->size = shape->payload;
		for (uint32 i = 0; i < shape->pages; i++)
			entry_payload(entry)->pages[i] = pool_take();
	}
	hindex_add(&partition->index, name->hash, ref);
	if (deadline != NEVER && shape->kind != KIND_WAITER)
		wheel_file(&partition->wheel, ref, deadline);
	partition->entries[shape->kind]++;
	quota_use(name_namespace(name), shape->cost);
	return entry;
}

/* Create an entry in place of another, if there is one. */
Entry *
entry_replace(const EntryName *name, Entry *old, const Shape *shape, Moment deadline)
{
	if (old != NULL && pages_of(old) == shape->pages && old->size_class == shape->size_class)
	{
		if (kind_has_payload(shape->kind))
			entry_payload(old)->size = shape->payload;
		entry_set_deadline(name->partition, old, deadline);
		return old;
	}
	if (old != NULL)
		entry_remove(name->partition, old);
	return entry_create(name, shape, deadline);
}

/* Take an entry out of the wheel, if it is there, and return its reference. */
static Ref
unfile(Partition *partition, Entry *entry)
{
	AssertLocked(partition);
	return entry->earlier != 0 ? wheel_unfile(&partition->wheel, entry)
							   : hindex_ref_of(&partition->index, entry);
}

/* Free a slot by moving the last entry of its class there. */
static void
fill_hole(Partition *partition, Ref hole, int size_class)
{
	Ref last = slab_pop(partition, size_class);

	if (last == hole)
		return;
	memcpy(ref_address(hole), ref_address(last), slab_slot_bytes(size_class));
	hindex_repoint(&partition->index, ref_address(last), hole);
	wheel_repoint(&partition->wheel, ref_address(last), hole);
}

void
entry_remove(Partition *partition, Entry *entry)
{
	Ref ref = unfile(partition, entry);
	int size_class = entry->size_class;
	uint32 pages = pages_of(entry);

	for (uint32 i = 0; i < pages; i++)
		pool_give(entry_payload(entry)->pages[i]);
	partition->entries[entry->kind]--;
	quota_use(entry_namespace(entry), -cost_of(size_class, pages));
	hindex_remove(&partition->index, entry);
	fill_hole(partition, ref, size_class);
}

/* Have cleanup look at an entry at a time, or NEVER. */
void
entry_revisit_at(Partition *partition, Entry *entry, Moment when)
{
	Ref ref = unfile(partition, entry);

	if (when != NEVER)
		wheel_file(&partition->wheel, ref, when);
}

/* Change a deadline. A later one is only stored; cleanup refiles the entry when it meets it. */
void
entry_set_deadline(Partition *partition, Entry *entry, Moment deadline)
{
	if (deadline < entry_deadline(entry) || deadline == NEVER)
		entry_revisit_at(partition, entry, deadline);
	entry->deadline = deadline;
}

/* Free the pages that a partition keeps only for its next entries. */
void
entry_trim(Partition *partition)
{
	slab_trim(partition);
	hindex_trim(&partition->index);
}
