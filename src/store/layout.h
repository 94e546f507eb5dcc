/*
 * The layout of an entry: header, key, payload (keys and caches only), body.
 *
 * The body belongs to the rules for its kind. A payload is its size, the ids of its whole pages,
 * and the rest of its bytes. Nothing after the header is aligned.
 */
#ifndef TENURE_LAYOUT_H
#define TENURE_LAYOUT_H

#include "common/hashfn.h"

#include "store/pool.h"

typedef struct __attribute__((packed, aligned(2))) Entry
{
	uint64 deadline : 51;
	uint64 key_last : 10; /* its length less one */
	uint64 kind : 2;
	uint64 generation : 1;
	Ref next;	 /* in its bucket */
	Ref earlier; /* in its wheel slot; the slot's id for the first; 0 if not filed */
	Ref later;
	uint16 slot : 10; /* of its namespace */
	uint16 size_class : 6;
	char key[FLEXIBLE_ARRAY_MEMBER];
} Entry;

typedef struct __attribute__((packed)) Payload
{
	uint32 size;
	PageId pages[FLEXIBLE_ARRAY_MEMBER];
} Payload;

/* A remainder stays in the entry if it fits beside the longest key, body and list of pages. */
#define MAX_INLINE_REMAINDER 5120
#define MAX_PAGES_WITH_REMAINDER 128

static inline Entry *
entry_at(Ref ref)
{
	return ref != 0 ? ref_address(ref) : NULL;
}

static inline Bytes
entry_key(const Entry *entry)
{
	return (Bytes){entry->key, (int) entry->key_last + 1};
}

static inline char *
entry_after_key(Entry *entry)
{
	return entry->key + entry_key(entry).len;
}

static inline Moment
entry_deadline(const Entry *entry)
{
	return (Moment) entry->deadline;
}

static inline Namespace *
entry_namespace(const Entry *entry)
{
	return &store->namespaces[entry->slot];
}

/* Tell whether a reset or drop has done away with an entry. Waiters remove their own. */
static inline bool
entry_is_stale(const Entry *entry)
{
	return entry->generation != entry_namespace(entry)->generation && entry->kind != KIND_WAITER;
}

static inline uint64
key_hash(int slot, Bytes key)
{
	return hash_bytes_extended((const unsigned char *) key.data, key.len, store->seed + slot);
}

static inline uint64
entry_hash(const Entry *entry)
{
	return key_hash(entry->slot, entry_key(entry));
}

static inline bool
kind_has_payload(Kind kind)
{
	return kind == KIND_KEY || kind == KIND_CACHE;
}

static inline Payload *
entry_payload(Entry *entry)
{
	return (Payload *) entry_after_key(entry);
}

static inline uint32
payload_pages(uint32 size)
{
	uint32 whole = size / PAGE_BYTES;
	uint32 remainder = size % PAGE_BYTES;

	return whole + (remainder > (whole > MAX_PAGES_WITH_REMAINDER ? 0 : MAX_INLINE_REMAINDER));
}

/* Return how much of the entry itself a payload takes. */
static inline uint32
payload_inline_bytes(uint32 size)
{
	uint32 pages = payload_pages(size);

	return (uint32) (sizeof(Payload) + pages * sizeof(PageId)) + size -
		   Min(size, pages * PAGE_BYTES);
}

/* Return the address of a payload's byte. The bytes up to the next page boundary follow it. */
static inline char *
payload_at(Payload *payload, uint32 offset)
{
	uint32 pages = payload_pages(payload->size);

	if (offset / PAGE_BYTES < pages)
		return (char *) page_address(payload->pages[offset / PAGE_BYTES]) + offset % PAGE_BYTES;
	return (char *) payload + sizeof(Payload) + pages * sizeof(PageId) + offset % PAGE_BYTES;
}

/* Return the size of the piece at an offset that is a multiple of the page size. */
static inline uint32
payload_piece(const Payload *payload, uint32 offset)
{
	return Min(payload->size - offset, PAGE_BYTES);
}

static inline void *
entry_body(Entry *entry)
{
	char *after_key = entry_after_key(entry);

	if (kind_has_payload(entry->kind))
		return after_key + payload_inline_bytes(entry_payload(entry)->size);
	return after_key;
}

#endif
