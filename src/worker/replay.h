/*
 * Applying journal records to a store that is being loaded.
 */
#ifndef TENURE_REPLAY_H
#define TENURE_REPLAY_H

#include "journal/record.h"

extern void replay_record(const Record *record, const RowHeader *row);
extern void replay_load(const LoadRecord *load);
extern int replay_load_count(void);

#endif
