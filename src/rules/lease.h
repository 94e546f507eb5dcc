/*
 * Renewing, handing over and giving up leases.
 */
#ifndef TENURE_LEASE_H
#define TENURE_LEASE_H

#include "rules/holder.h"

/* Who asks: an owner, with a token or ANY_TOKEN. */
typedef struct Claimant
{
	Bytes owner;
	int64 token;
} Claimant;

extern void lease_renew(Call *call, const Bytes *keys, int count, const Claimant *claimant,
						int64 ttl, int64 *tokens);
extern int64 lease_transfer(Call *call, Bytes key, const Claimant *claimant, Bytes to, int64 ttl);
extern void lease_release(Call *call, const Bytes *keys, int count, const Claimant *claimant,
						  int64 hold_at_least, int64 *tokens);
extern bool lease_force_release(Call *call, Bytes key);

#endif
