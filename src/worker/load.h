/*
 * Rebuilding the store from the journal.
 */
#ifndef TENURE_LOAD_H
#define TENURE_LOAD_H

#include "journal/record.h"

extern const LoadRecord *load_store(const RowHeader *last);

#endif
