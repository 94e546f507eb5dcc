/*
 * Types, limits and settings that every layer shares. docs/internals.md describes the layers.
 */
#ifndef TENURE_H
#define TENURE_H

#include "datatype/timestamp.h"
#include "port/atomics.h"

#include "compat.h"

#define ERRCODE_LEASE_LOST MAKE_SQLSTATE('5', '5', 'T', '0', '1')

#define USECS_PER_MSEC INT64CONST(1000)

#define MAX_KEY_BYTES 1024
#define MAX_OWNER_BYTES 256
#define MAX_VALUE_BYTES 1048576
#define MAX_ARRAY_ELEMENTS 1000000
#define MAX_ATOMIC_KEYS 1000
#define MAX_HOLDERS 10000
#define MAX_CACHE_IDS 1000000
#define MAX_NAMESPACES 1024
#define MAX_TOKEN ((INT64CONST(1) << 53) - 1)
#define MIN_TTL USECS_PER_MSEC
#define MAX_TTL (366 * USECS_PER_DAY)

/* Microseconds on the store's clock, which is monotonic and carries on across restarts. */
typedef int64 Moment;

#define NEVER ((INT64CONST(1) << 51) - 1)

/* The number of a journal commit. Zero is always committed. */
typedef uint64 Epoch;

/* A string that is not terminated. */
typedef struct Bytes
{
	const char *data;
	int len;
} Bytes;

/* How an attempt under partition locks came out. Only STEP_DONE has done the caller's work. */
typedef enum Step
{
	STEP_DONE,
	STEP_AGAIN, /* let others in, then repeat */
	STEP_NO_PAGES,
	STEP_STORE_FULL,
	STEP_NAMESPACE_FULL,
} Step;

/* Settings. Only the worker reads them: a session could have masked the configured values. */
extern int tenure_max_memory_kb;
extern int tenure_cleanup_interval_ms;
extern int tenure_max_clock_skew_ms;
extern bool tenure_synchronous_failover;

extern char *bytes_quoted(Bytes bytes);

static inline Bytes
bytes_of(const char *string)
{
	return (Bytes){string, (int) strlen(string)};
}

/* Return the contents of a text or bytea that is not toasted. */
static inline Bytes
bytes_in(const struct varlena *value)
{
	return (Bytes){VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value)};
}

static inline bool
bytes_equal(Bytes a, Bytes b)
{
	return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

/* Round a duration up to milliseconds. */
static inline int64
whole_msecs(int64 usecs)
{
	return (usecs + USECS_PER_MSEC - 1) / USECS_PER_MSEC;
}

/* Return the least token for a reading of the wall clock. One past 2112 must not use them up. */
static inline int64
token_at(int64 wall)
{
	return wall <= MAX_TOKEN / 2 ? wall : 0;
}

static inline int64
atomic_get(pg_atomic_uint64 *variable)
{
	return (int64) pg_atomic_read_u64(variable);
}

/* Raise a variable to at least the value, and tell whether it was lower. */
static inline bool
atomic_raise(pg_atomic_uint64 *variable, uint64 value)
{
	uint64 seen = pg_atomic_read_u64(variable);

	while (seen < value)
	{
		if (pg_atomic_compare_exchange_u64(variable, &seen, value))
			return true;
	}
	return false;
}

#endif
