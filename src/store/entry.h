/*
 * Finding, creating and removing entries. The partition must be locked, exclusively for changes.
 *
 * A removal moves another entry. After it, every pointer to an entry of the partition is invalid.
 */
#ifndef TENURE_ENTRY_H
#define TENURE_ENTRY_H

#include "store/index.h"
#include "store/partition.h"

/* A key in a namespace, and where its entries are. */
typedef struct EntryName
{
	Bytes key;
	int slot;
	uint64 hash;
	Partition *partition;
} EntryName;

/* The memory that an entry takes. */
typedef struct Shape
{
	Kind kind;
	int size_class;
	uint32 payload;
	uint32 pages;
	int64 cost; /* as counted in used_bytes */
} Shape;

/* How many names entry_prefetch() takes. */
#define PREFETCH_NAMES 64

extern void entry_prefetch(const EntryName *names, int count);
extern Shape entry_shape(Kind kind, int key_len, uint32 payload, size_t body);
extern int64 entry_cost(Entry *entry);
extern uint32 entry_pages_needed(const Partition *partition, const Shape *shape);
extern Entry *entry_create(const EntryName *name, const Shape *shape, Moment deadline);
extern Entry *entry_replace(const EntryName *name, Entry *old, const Shape *shape, Moment deadline);
extern void entry_remove(Partition *partition, Entry *entry);
extern void entry_set_deadline(Partition *partition, Entry *entry, Moment deadline);
extern void entry_revisit_at(Partition *partition, Entry *entry, Moment when);
extern void entry_trim(Partition *partition);

static inline EntryName
name_of(int slot, Kind kind, Bytes key)
{
	uint64 hash = key_hash(slot, key);
	uint32 high = hash >> 56;

	return (EntryName){
		key, slot, hash,
		&store->partitions[kind == KIND_CACHE ? high % CACHE_PARTITIONS
											  : CACHE_PARTITIONS + high % MAIN_PARTITIONS]};
}

/* Return an entry's name, which points into the entry. */
static inline EntryName
entry_name(const Entry *entry)
{
	return name_of(entry->slot, entry->kind, entry_key(entry));
}

static inline Namespace *
name_namespace(const EntryName *name)
{
	return &store->namespaces[name->slot];
}

/* Return the first or next entry of a name and kind, whether past its deadline or not. */
static inline Entry *
entry_next(const EntryName *name, Kind kind, const Entry *after)
{
	Entry *entry =
		after != NULL ? entry_at(after->next) : hindex_first(&name->partition->index, name->hash);

	while (entry != NULL && !(entry->kind == kind && entry->slot == name->slot &&
							  bytes_equal(entry_key(entry), name->key) && !entry_is_stale(entry)))
		entry = entry_at(entry->next);
	return entry;
}

#define foreach_entry(entry, name, kind)                                                           \
	for (Entry * (entry) = entry_next(name, kind, NULL); (entry) != NULL;                          \
		 (entry) = entry_next(name, kind, entry))

#endif
