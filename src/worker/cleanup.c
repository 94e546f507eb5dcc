/*
 * Each partition has one turn in each cleanup interval. The worker does one slice at a time, so
 * that it can commit in between, and holds the partition's claim only for that slice.
 */
#include "postgres.h"

#include "rules/reclaim.h"
#include "store/claim.h"
#include "store/resize.h"
#include "worker/cleanup.h"

/* A sweep visits live entries too, so the worker spends about a fiftieth of its time on them. */
#define SWEEP_REST_FACTOR 50

/* Memory is kept for a while after growth, and some always, so that a steady load maps nothing. */
#define SHRINK_DELAY (3 * USECS_PER_SEC)
#define SPARE_PAGES (HEADROOM_FOR_KEYS + CHUNK_PAGES)
#define SHRINK_USECS 2000

/* The partition being served, and since when, or 0 between turns. */
static int current;
static Moment serving_since;

static Sweep sweep = {.scan.partition = PARTITIONS};
static int64 sweep_usecs;
static Moment next_sweep_at;

/* Do a slice of a turn, unless someone else is. Return whether the turn is still open. */
static bool
serve(Partition *partition, Moment turn)
{
	int claim = CLAIM_FLUSH + current;
	int64 removed = 0;
	bool more = false;

	/* Commits must not wait behind a long call on an accept cache. */
	if ((current < CACHE_PARTITIONS && partition_is_busy(partition)) || !claim_try(claim))
		return true;
	if (turn > partition->served_turn)
	{
		more = reclaim_slice(partition, serving_since, &removed);
		if (!more)
			reclaim_mark_served(partition, turn);
	}
	claim_release(claim);
	return more;
}

/* Serve the turns that have come, and return when there is more to do. */
static Moment
take_turns(Moment now)
{
	Moment next = NEVER;

	for (int i = 0; i < PARTITIONS; i++, current = (current + 1) % PARTITIONS)
	{
		Partition *partition = &store->partitions[current];
		Moment turn = reclaim_last_turn(partition, serving_since != 0 ? serving_since : now);

		if (turn > partition->served_turn)
		{
			serving_since = serving_since != 0 ? serving_since : now;
			if (serve(partition, turn))
				return now;
		}
		serving_since = 0;
		next = Min(next, turn + atomic_get(&store->cleanup_interval));
	}
	return next;
}

/* Do a slice of a sweep if one is called for, and return whether there is more to do. */
static bool
sweep_some(Moment now)
{
	bool more;

	if (scan_is_done(&sweep.scan))
	{
		if (!sweep_is_wanted() || now < next_sweep_at)
			return false;
		sweep_begin(&sweep);
		sweep_usecs = 0;
	}
	more = sweep_slice(&sweep);
	sweep_usecs += clock_now() - now;
	next_sweep_at =
		now + Max(sweep_usecs * SWEEP_REST_FACTOR, atomic_get(&store->cleanup_interval));
	return more;
}

/* Do a bounded amount of cleanup, and return when there is more to do. */
Moment
cleanup_some(void)
{
	Moment next = take_turns(clock_now());

	return sweep_some(clock_now()) ? 0 : next;
}

/* Reclaim what is due in the partitions that have leases, out of turn. */
void
cleanup_expired_leases(void)
{
	Moment now = clock_now();
	int64 removed = 0;

	for (int i = CACHE_PARTITIONS; i < PARTITIONS; i++)
	{
		while (reclaim_slice(&store->partitions[i], now, &removed))
			;
	}
}

/* Give unused segments back to the system: a few, or on the way out of an empty store, all. */
void
cleanup_return_memory(bool everything)
{
	int64 start = system_clock(CLOCK_MONOTONIC);

	if (everything)
	{
		(void) reclaim_everything();
		while (resize_shrink(0))
			;
	}
	else if (start > atomic_get(&store->pool.grown_at) + SHRINK_DELAY)
	{
		while (resize_shrink(SPARE_PAGES) && system_clock(CLOCK_MONOTONIC) < start + SHRINK_USECS)
			;
	}
}
