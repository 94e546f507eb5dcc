# Queries for postgres_exporter; see docs/monitoring.md.
pg_tenure:
  # A standby refuses to read tenure.stats, so there the query gives no row. The subquery makes
  # the server test the condition before it reads the view.
  query: |
    SELECT
      current_database() AS datname,
      entries,
      leases,
      keys,
      accept_caches,
      waiters,
      used_bytes,
      max_bytes,
      mapped_bytes,
      grants AS grants_total,
      renewals AS renewals_total,
      transfers AS transfers_total,
      releases AS releases_total,
      expirations AS expirations_total,
      conflicts AS conflicts_total,
      waits AS waits_total,
      lost_fences AS lost_fences_total,
      refusals AS refusals_total,
      lock_waits AS lock_waits_total,
      reclaimed AS reclaimed_total,
      visited AS visited_total,
      flushes AS flushes_total,
      longest_flush_hold_us / 1e6::float8 AS longest_flush_hold_seconds,
      cleanup_lag_ms / 1e3::float8 AS cleanup_lag_seconds,
      commits AS commits_total,
      compactions AS compactions_total,
      journal_bytes,
      journal_backlog_bytes,
      journal_lag_ms / 1e3::float8 AS journal_lag_seconds,
      paused_namespaces,
      (worker_pid IS NOT NULL)::int AS worker_up,
      (worker_error IS NOT NULL)::int AS worker_failing,
      extract(epoch FROM loaded_at)::float8 AS load_time_seconds,
      extract(epoch FROM stats_reset)::float8 AS stats_reset_time_seconds
    FROM tenure.stats
    WHERE NOT (SELECT pg_is_in_recovery())
  metrics:
    - datname: {usage: LABEL, description: Database}
    - entries: {usage: GAUGE, description: "Entries stored, expired or not"}
    - leases: {usage: GAUGE, description: "Leases stored"}
    - keys: {usage: GAUGE, description: "Keys stored"}
    - accept_caches: {usage: GAUGE, description: "Accept caches stored"}
    - waiters: {usage: GAUGE, description: "Calls that wait for a lease"}
    - used_bytes: {usage: GAUGE, description: "Size of the entries and their index"}
    - max_bytes: {usage: GAUGE, description: "The setting tenure.max_memory"}
    - mapped_bytes: {usage: GAUGE, description: "Shared memory taken from the system"}
    - grants_total: {usage: COUNTER, description: "Leases granted"}
    - renewals_total: {usage: COUNTER, description: "Leases renewed"}
    - transfers_total: {usage: COUNTER, description: "Leases transferred"}
    - releases_total: {usage: COUNTER, description: "Leases released"}
    - expirations_total: {usage: COUNTER, description: "Leases that ran out"}
    - conflicts_total: {usage: COUNTER, description: "Acquires that found the key taken"}
    - waits_total: {usage: COUNTER, description: "Acquires that waited"}
    - lost_fences_total: {usage: COUNTER, description: "Fences that failed"}
    - refusals_total: {usage: COUNTER, description: "Calls refused for lack of room"}
    - lock_waits_total: {usage: COUNTER, description: "Sleeps on a partition's lock"}
    - reclaimed_total: {usage: COUNTER, description: "Expired entries reclaimed"}
    - visited_total: {usage: COUNTER, description: "Entries that cleanup visited"}
    - flushes_total: {usage: COUNTER, description: "Cleanup intervals served"}
    - longest_flush_hold_seconds: {usage: GAUGE, description: "Longest lock hold of cleanup"}
    - cleanup_lag_seconds: {usage: GAUGE, description: "How far cleanup is behind"}
    - commits_total: {usage: COUNTER, description: "Commits of the journal"}
    - compactions_total: {usage: COUNTER, description: "Compactions of the journal"}
    - journal_bytes: {usage: GAUGE, description: "What a load would read"}
    - journal_backlog_bytes: {usage: GAUGE, description: "Records that await a commit"}
    - journal_lag_seconds: {usage: GAUGE, description: "How far the journal is behind"}
    - paused_namespaces: {usage: GAUGE, description: "Namespaces that grant nothing"}
    - worker_up: {usage: GAUGE, description: "1 if the worker runs"}
    - worker_failing: {usage: GAUGE, description: "1 if the worker cannot commit"}
    - load_time_seconds: {usage: GAUGE, description: "When the store was loaded"}
    - stats_reset_time_seconds: {usage: GAUGE, description: "When the counters began"}
