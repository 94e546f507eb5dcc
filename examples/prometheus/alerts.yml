# Suggested alerts; see docs/monitoring.md.
groups:
  - name: pg_tenure
    rules:
      - alert: TenureMetricsMissing
        expr: absent(pg_tenure_entries)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No primary reports on pg_tenure}

      - alert: TenureWorkerFailing
        expr: pg_tenure_worker_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The worker cannot commit}

      # An empty store needs no worker.
      - alert: TenureWorkerMissing
        expr: pg_tenure_worker_up == 0 and pg_tenure_entries > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The store has entries and no worker}

      - alert: TenureJournalStalled
        expr: pg_tenure_journal_lag_seconds > 2
        for: 1m
        labels: {severity: critical}
        annotations: {summary: Grants and renewals are waiting for a commit}

      - alert: TenureRefusing
        expr: increase(pg_tenure_refusals_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: Calls are refused for lack of room}

      # Keys and caches are refused at 0.875.
      - alert: TenureNearlyFull
        expr: pg_tenure_used_bytes / pg_tenure_max_bytes > 0.75
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The store is nearly full}

      - alert: TenurePaused
        expr: pg_tenure_paused_namespaces > 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: A namespace is granting nothing}

      - alert: TenureCleanupBehind
        expr: pg_tenure_cleanup_lag_seconds > 30
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Expired entries are piling up}

      - alert: TenureFencesLost
        expr: increase(pg_tenure_lost_fences_total[10m]) > 5
        labels: {severity: warning}
        annotations: {summary: Holders are losing leases before they commit}

      - alert: TenureLeasesExpiring
        expr: >-
          increase(pg_tenure_expirations_total[10m]) > 10
          and increase(pg_tenure_expirations_total[10m]) > increase(pg_tenure_releases_total[10m])
        for: 10m
        labels: {severity: warning}
        annotations: {summary: More leases run out than are released}
