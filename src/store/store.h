/*
 * The layout of one database's shared state.
 *
 * A Store fills one dynamic shared memory segment. Entries, indexes and queues live in pages of
 * its pool. Zeroes are a valid empty state for everything except locks and atomics.
 */
#ifndef TENURE_STORE_H
#define TENURE_STORE_H

#include <time.h>

#include "storage/condition_variable.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"

#include "tenure.h"

/* A page of the pool, and an 8-byte aligned place in one. Zero means none. */
typedef uint32 PageId;
typedef uint32 Ref;

#define POOL_SEGMENTS 80

typedef struct Segment
{
	dsm_handle handle; /* DSM_HANDLE_INVALID while absent */
	uint32 free_pages;
	uint32 touched_pages; /* the pages after these have never been handed out */
	PageId free_list;
} Segment;

/* Segments come and go under all partition locks and the pool's lock. */
typedef struct Pool
{
	pg_atomic_uint64 version; /* of the set of segments */
	pg_atomic_uint64 pages;
	pg_atomic_uint64 grown_at;
	pg_attribute_aligned(PG_CACHE_LINE_SIZE) LWLock lock;
	pg_atomic_uint64 available; /* free pages that nobody has reserved */
	Segment segments[POOL_SEGMENTS];
} Pool;

#define SLAB_CLASSES 47

/* A stack of pages that hold slots of one size, with no holes. */
typedef struct Slab
{
	PageId top;
	uint32 used; /* slots in the top page */
} Slab;

typedef struct HashIndex
{
	PageId directory;
	uint32 buckets;
	uint32 entries;
} HashIndex;

#define WHEEL_LEVELS 9
#define WHEEL_FANOUT 64

typedef struct Wheel
{
	Moment cursor;
	uint32 draining; /* the id of the slot that the cursor has entered, or 0 */
	uint64 occupied[WHEEL_LEVELS];
	Ref slots[WHEEL_LEVELS * WHEEL_FANOUT];
} Wheel;

/* Bytes in a chain of pages, first in, first out. */
typedef struct Queue
{
	PageId head;
	PageId tail;
	uint32 head_offset;
	uint32 tail_offset;
	int64 bytes;
} Queue;

typedef enum Kind
{
	KIND_LEASE,
	KIND_KEY,
	KIND_CACHE,
	KIND_WAITER,
} Kind;

#define KINDS (KIND_WAITER + 1)

typedef enum Counter
{
	COUNT_GRANTS,
	COUNT_RENEWALS,
	COUNT_TRANSFERS,
	COUNT_RELEASES,
	COUNT_EXPIRATIONS,
	COUNT_CONFLICTS,
	COUNT_WAITS,
	COUNT_LOST_FENCES,
	COUNT_RECLAIMED,
	COUNT_VISITED,
	COUNT_SLICES,
	COUNT_FLUSHES,
} Counter;

#define COUNTERS (COUNT_FLUSHES + 1)
#define CHANGE_SLOTS 256

#define KNOWN_OWNERS 128

typedef struct KnownOwner
{
	uint32 grants; /* 0 in a free place */
	uint8 len;
	char bytes[59];
} KnownOwner;

/* Everything in a partition is protected by its lock. */
typedef struct Partition
{
	pg_attribute_aligned(PG_CACHE_LINE_SIZE) LWLock lock;
	HashIndex index;
	uint32 pins;
	uint32 entries[KINDS];
	int64 last_token;
	int64 counters[COUNTERS];
	Queue records; /* for the journal */
	Queue events;  /* for NOTIFY */
	Epoch last_change;
	pg_atomic_uint64 lock_waits;
	Moment served_turn; /* of cleanup */
	Moment last_flush_at;
	int64 longest_hold;
	Slab slabs[SLAB_CLASSES];
	Wheel wheel;
	KnownOwner owners[KNOWN_OWNERS];
	Epoch changed_in[CHANGE_SLOTS]; /* by a key's hash: the commit that answers depend on */
} Partition;

/*
 * A call on an accept cache holds its lock for as long as its ids take, so caches have partitions
 * of their own. They come first in the locking order: whoever waits for one holds no other kind.
 */
#define CACHE_PARTITIONS 8
#define MAIN_PARTITIONS 32
#define PARTITIONS (CACHE_PARTITIONS + MAIN_PARTITIONS)

typedef uint64 PartitionSet;

#define ALL_PARTITIONS ((UINT64CONST(1) << PARTITIONS) - 1)

/* Changed under all partition locks, so stable under any one. The journal stores it as is. */
typedef struct NamespaceDef
{
	uint32 id;	  /* unique for one creation; 0 in a free slot */
	uint32 stamp; /* unique for one creation, reset or drop */
	Oid role;
	uint32 durable;
	int64 max_ttl;
	int64 max_memory; /* 0 for no quota */
	Moment paused_until;
	NameData name;
	NameData notify;
} NamespaceDef;

/* A bound that callers ask to have raised, and that the worker commits. */
typedef struct Bound
{
	pg_atomic_uint64 wanted;
	pg_atomic_uint64 committed;
} Bound;

typedef struct Namespace
{
	NamespaceDef def;
	bool generation; /* entries of the other generation are gone */
	Epoch changed_in;
	Bound cover;	   /* no lease that is not durable lasts beyond this */
	Bound longest_ttl; /* ever granted, as far as a failover cares */
	pg_attribute_aligned(64) pg_atomic_uint64 used_bytes;
} Namespace;

typedef struct JournalState
{
	pg_atomic_uint64 open_epoch;
	pg_atomic_uint64 committed_epoch; /* 0 until the store is loaded */
	pg_atomic_uint64 wanted_epoch;
	pg_atomic_uint64 pending_records; /* a PartitionSet */
	pg_atomic_uint64 pending_events;  /* a PartitionSet */
	pg_atomic_uint64 horizon_wanted;
	Bound horizon;
	Bound ceiling;
	ConditionVariable committed[2]; /* by the parity of the epoch */

	/* Written only by the worker. */
	int64 first_row;			  /* rows before it are garbage */
	pg_atomic_uint64 table_bytes; /* from first_row on */
	pg_atomic_uint64 caught_up_at;
	pg_atomic_uint64 commits;
	pg_atomic_uint64 compactions;
} JournalState;

typedef struct WorkerState
{
	pg_atomic_uint64 proc; /* the worker's PGPROC number + 1, or 0 */
	pg_atomic_uint64 launched_at;
	pg_atomic_uint64 failures;
	slock_t mutex; /* protects the error */
	int error_code;
	char error[256];
} WorkerState;

typedef struct Store
{
	Oid database;
	Oid extension;
	dsm_handle handle;
	uint64 seed;
	bool retired;		   /* its extension or database was dropped */
	int64 clock_offset;	   /* from the system's monotonic clock; fixed once loaded */
	TimestampTz loaded_at; /* 0 until then */

	/* The settings, as the worker has them. */
	pg_atomic_uint64 max_bytes;
	pg_atomic_uint64 cleanup_interval;

	/* Changed under all partition locks. */
	uint32 namespace_slots; /* ever used */
	uint32 last_stamp;
	bool pins_barred;
	pg_atomic_uint64 namespaces_version;

	WorkerState worker;
	ConditionVariable pins_changed;
	pg_atomic_uint64 sweeps_wanted;
	pg_atomic_uint64 sweeps_done;
	pg_atomic_uint64 refusals;
	pg_atomic_uint64 stats_reset;
	pg_attribute_aligned(PG_CACHE_LINE_SIZE) pg_atomic_uint64 used_bytes;
	pg_attribute_aligned(PG_CACHE_LINE_SIZE) pg_atomic_uint64 last_ticket;
	pg_attribute_aligned(PG_CACHE_LINE_SIZE) JournalState journal;
	Pool pool;
	Partition partitions[PARTITIONS];
	Namespace namespaces[MAX_NAMESPACES];
} Store;

/* The store that this process has mapped, and a number that changes whenever that does. */
extern Store *store;
extern uint64 store_serial;

extern dsm_handle store_create(Oid extension, int tranche);
extern bool store_map(dsm_handle handle);
extern void store_unmap(void);
extern void store_retire(dsm_handle handle);
extern void store_clear(void);
extern void store_wake_everyone(Oid database);
extern void store_raise_retired(void) __attribute__((noreturn));

static inline int64
system_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * USECS_PER_SEC + now.tv_nsec / 1000;
}

static inline Moment
clock_now(void)
{
	return system_clock(CLOCK_MONOTONIC) + store->clock_offset;
}

/* Read the wall clock, in microseconds since 1970. */
static inline int64
clock_wall(void)
{
	return system_clock(CLOCK_REALTIME);
}

static inline int
namespace_slot(const Namespace *ns)
{
	return (int) (ns - store->namespaces);
}

#endif
