/*
 * Memory accounting. A partition must be locked, except where noted.
 */
#ifndef TENURE_QUOTA_H
#define TENURE_QUOTA_H

#include "store/store.h"

extern Step quota_claim(Namespace *ns, Kind kind, int64 bytes);
extern void quota_use(Namespace *ns, int64 bytes);
extern void quota_settle(void);
extern Step quota_prepay(Namespace *ns, Kind kind, int64 bytes);
extern void quota_refund(void);

#endif
