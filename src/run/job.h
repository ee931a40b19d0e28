/* What a transport is asked to do. */
#ifndef EM_JOB_H
#define EM_JOB_H

#include "run/journal.h"

typedef struct {
    int64_t first, last; /* the tasks */
    em_ledger *finished; /* those that need not run again, or NULL */
    em_journal *journal; /* takes each result as it arrives, or NULL */
} em_job;

#endif
