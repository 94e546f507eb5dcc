/*
 * Heavyweight locks for work that may take long. Waits for them can be cancelled.
 */
#ifndef TENURE_CLAIM_H
#define TENURE_CLAIM_H

typedef enum Claim
{
	CLAIM_REGISTRY, /* the only one that spans databases */
	CLAIM_GROWTH,
	CLAIM_NAMESPACES,
	CLAIM_FLUSH, /* plus the partition's number */
} Claim;

extern void claim_take(int claim);
extern bool claim_try(int claim);
extern void claim_release(int claim);

#endif
