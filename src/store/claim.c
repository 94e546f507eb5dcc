/*
 * Claims are advisory locks, so an error or an exit releases them and pg_locks shows them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lock.h"

#include "store/claim.h"

/* SQL's advisory locks have 1 or 2 in the tag's last field, so no application can collide. */
#define CLAIM_CLASS 0x7465

static LOCKTAG
claim_tag(int claim)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, claim == CLAIM_REGISTRY ? InvalidOid : MyDatabaseId, 0, claim,
						 CLAIM_CLASS);
	return tag;
}

/* Outside a transaction, which only the worker is, the session holds the lock. */
static bool
claim_acquire(int claim, bool dont_wait)
{
	LOCKTAG tag = claim_tag(claim);

	return LockAcquire(&tag, ExclusiveLock, !IsTransactionState(), dont_wait) !=
		   LOCKACQUIRE_NOT_AVAIL;
}

void
claim_take(int claim)
{
	(void) claim_acquire(claim, false);
}

bool
claim_try(int claim)
{
	return claim_acquire(claim, true);
}

void
claim_release(int claim)
{
	LOCKTAG tag = claim_tag(claim);

	LockRelease(&tag, ExclusiveLock, !IsTransactionState());
}
