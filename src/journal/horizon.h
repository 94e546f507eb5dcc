/*
 * Keeping answers from memory inside the committed horizon. A partition must be locked. Each
 * function returns the commit that the answer must wait for, usually 0.
 */
#ifndef TENURE_HORIZON_H
#define TENURE_HORIZON_H

#include "store/store.h"

/* How long after a horizon calls may be answered from memory alone. */
#define HORIZON_WINDOW (2 * USECS_PER_SEC)

/* Renewals of a lease with at most this TTL are not written. */
#define BRIEF_TTL (60 * USECS_PER_SEC)

extern Epoch horizon_request(void);
extern Epoch horizon_for_time(Moment now);
extern Epoch horizon_for_token(int64 token);
extern Epoch horizon_for_ttl(Namespace *ns, int64 ttl);
extern Epoch horizon_for_deadline(Namespace *ns, Moment deadline);

#endif
