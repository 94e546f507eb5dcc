/*
 * The grants that the current transaction has fenced or released.
 */
#ifndef TENURE_STAKE_H
#define TENURE_STAKE_H

#include "rules/step.h"

typedef struct Stake
{
	struct Stake *next;			 /* of all stakes */
	struct Stake *fenced_before; /* of the fenced ones, newest first */
	struct Stake *key;			 /* the stake with ANY_TOKEN, which counts the key's fences */
	const char *ns_name;
	EntryName name;
	int64 token;
	uint64 store_serial;
	int fences;
	SubTransactionId fenced_in;
	bool pinned;
	bool release_at_end;
	bool released;	   /* its key is to be freed at the end */
	Moment kept_until; /* but not before this */
} Stake;

extern Stake *all_stakes;

extern Stake *stake_find(const char *ns_name, Bytes key, int64 token);
extern Stake *stake_make(const Call *call, const EntryName *name, int64 token);
extern void stakes_forget(void);

/* Tell whether the transaction has a fence on any grant of a key. */
static inline bool
key_is_fenced(const char *ns_name, Bytes key)
{
	Stake *stake = stake_find(ns_name, key, 0);

	return stake != NULL && stake->fences > 0;
}

#endif
