# For promtool. Each instance has one fault, except "idle" and "busy", which must raise nothing.
rule_files: [../../examples/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'pg_tenure_entries{instance="idle"}', values: 0x30}
      - {series: 'pg_tenure_worker_up{instance="idle"}', values: 0x30}
      - {series: 'pg_tenure_entries{instance="busy"}', values: 9x30}
      - {series: 'pg_tenure_worker_up{instance="busy"}', values: 1x29 0}
      - {series: 'pg_tenure_worker_failing{instance="busy"}', values: 0x29 1}
      - {series: 'pg_tenure_journal_lag_seconds{instance="busy"}', values: 0.1x29 5}
      - {series: 'pg_tenure_refusals_total{instance="busy"}', values: 7x27 0x2}
      - {series: 'pg_tenure_used_bytes{instance="busy"}', values: 70x30}
      - {series: 'pg_tenure_max_bytes{instance="busy"}', values: 100x30}
      - {series: 'pg_tenure_paused_namespaces{instance="busy"}', values: 0x28 1 1}
      - {series: 'pg_tenure_cleanup_lag_seconds{instance="busy"}', values: 1x30}
      - {series: 'pg_tenure_lost_fences_total{instance="busy"}', values: 9x29 10}
      - {series: 'pg_tenure_expirations_total{instance="busy"}', values: 0+5x30}
      - {series: 'pg_tenure_releases_total{instance="busy"}', values: 0+100x30}

      - {series: 'pg_tenure_worker_failing{instance="failing"}', values: 1x30}
      - {series: 'pg_tenure_entries{instance="orphan"}', values: 9x30}
      - {series: 'pg_tenure_worker_up{instance="orphan"}', values: 0x30}
      - {series: 'pg_tenure_journal_lag_seconds{instance="stalled"}', values: 0+60x30}
      - {series: 'pg_tenure_refusals_total{instance="refusing"}', values: 0x29 1}
      - {series: 'pg_tenure_used_bytes{instance="full"}', values: 80x30}
      - {series: 'pg_tenure_max_bytes{instance="full"}', values: 100x30}
      - {series: 'pg_tenure_paused_namespaces{instance="paused"}', values: 1x30}
      - {series: 'pg_tenure_cleanup_lag_seconds{instance="behind"}', values: 60x30}
      - {series: 'pg_tenure_lost_fences_total{instance="slow"}', values: 0+1x30}
      - {series: 'pg_tenure_expirations_total{instance="dying"}', values: 0+5x30}
      - {series: 'pg_tenure_releases_total{instance="dying"}', values: 0+1x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TenureWorkerFailing", instance="failing"}', value: 1}
          - {labels: '{alertname="TenureWorkerMissing", instance="orphan"}', value: 1}
          - {labels: '{alertname="TenureJournalStalled", instance="stalled"}', value: 1}
          - {labels: '{alertname="TenureRefusing", instance="refusing"}', value: 1}
          - {labels: '{alertname="TenureNearlyFull", instance="full"}', value: 1}
          - {labels: '{alertname="TenurePaused", instance="paused"}', value: 1}
          - {labels: '{alertname="TenureCleanupBehind", instance="behind"}', value: 1}
          - {labels: '{alertname="TenureFencesLost", instance="slow"}', value: 1}
          - {labels: '{alertname="TenureLeasesExpiring", instance="dying"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing", alertname="TenureMetricsMissing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="TenureMetricsMissing"}', value: 1}
