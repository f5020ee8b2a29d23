# Unit tests for promtool. Two replicas: a leads, b follows.
rule_files: [rules.yaml]
tests:
  - name: a busy and healthy install, whose follower lags
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x60}
      - {series: 'bulkhead_leader{@b}', values: 0x60}
      - {series: 'bulkhead_held{@a}', values: 0x60}
      - {series: 'bulkhead_database_connected{@a}', values: 1x20 0 0 1x40}
      - {series: 'bulkhead_pending_namespaces{@a}', values: 0x20 3 3 3 3 3 0x40}
      - {series: 'bulkhead_failing_namespaces{@a}', values: 0x60}
      - {series: 'bulkhead_revision{@a}', values: 1+1x60}
      - {series: 'bulkhead_applied_revision{@a}', values: 1+1x60}
      - {series: 'bulkhead_pending_namespaces{@b}', values: 1x60}
      - {series: 'bulkhead_failing_namespaces{@b}', values: 0x60}
      - {series: 'bulkhead_revision{@b}', values: 1x60}
      - {series: 'bulkhead_applied_revision{@b}', values: 1x60}
      # One mistaken deletion of many policies is no repeated drift.
      - {series: 'bulkhead_repairs_total{@a,kind="NetworkPolicy"}', values: 0x10 50x50}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: everything that can go wrong, one after the other
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x50 stale}
      - {series: 'bulkhead_leader{@b}', values: 0x60}
      - {series: 'bulkhead_leader{job="bulkhead",namespace="another"}', values: 1x60}
      - {series: 'bulkhead_held{@a}', values: 0x14 1x10 0x25}
      - {series: 'bulkhead_pending_namespaces{@a}', values: 1x25 0x25}
      - {series: 'bulkhead_failing_namespaces{@a}', values: 0x50}
      - {series: 'bulkhead_revision{@a}', values: 1x50}
      - {series: 'bulkhead_applied_revision{@a}', values: 1x50}
      - {series: 'bulkhead_repairs_total{@a,kind="NetworkPolicy"}', values: 0+1x30}
      - {series: 'bulkhead_database_connected{@b}', values: 1x50 0x10}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{alertname="BulkheadOutOfSync"}', value: 1}]
      - expr: *firing
        eval_time: 22m
        exp_samples: [{labels: '{alertname="BulkheadOnHold"}', value: 1}]
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="BulkheadRepeatedDrift"}', value: 1}]
      - expr: *firing
        eval_time: 58m
        exp_samples: [{labels: '{alertname="BulkheadNoLeader"}', value: 1}, {labels: '{alertname="BulkheadDatabaseAway"}', value: 1}]

  - name: a namespace stays in no team until it is acknowledged, while one replica has not read the cluster
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x60}
      - {series: 'bulkhead_open_namespaces{@a}', values: 1x40 0x20}
      - {series: 'bulkhead_open_namespaces{@b}', values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - {expr: *firing, eval_time: 35m, exp_samples: [{labels: '{alertname="BulkheadOpenNamespaces"}', value: 1}]}
      - {expr: *firing, eval_time: 50m, exp_samples: []}

  - name: a quarantine lasts ten minutes
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x30}
      - {series: 'bulkhead_quarantines{@a}', values: 0x9 1x9 0x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 11m, exp_samples: [{labels: '{alertname="BulkheadQuarantine"}', value: 1}]}
      - {expr: *firing, eval_time: 25m, exp_samples: []}

  - name: the webhook fails once, loses its database, gives up, keeps failing and nears its certificate's end
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x90}
      - {series: 'bulkhead_admission_records_age_seconds{job="bulkhead-admission",namespace="home"}', values: 1x20 60+60x14 1x55}
      - {series: 'bulkhead_admission_records_usable{job="bulkhead-admission",namespace="home"}', values: 1x30 0x4 1x55}
      - {series: 'bulkhead_admission_records_usable{job="bulkhead-admission",namespace="another"}', values: 0x90}
      - {series: 'bulkhead_admission_decisions_total{job="bulkhead-admission",namespace="home",kind="rules",result="denied"}', values: 0+9x90}
      - {series: 'bulkhead_admission_decisions_total{job="bulkhead-admission",namespace="home",kind="rules",result="error"}', values: 0 1x39 1+1x20 21x30}
      # Thirty days and an hour.
      - {series: 'bulkhead_admission_certificate_expiry_timestamp_seconds{job="bulkhead-admission",namespace="home"}', values: 2595600x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 18m, exp_samples: []}
      - {expr: *firing, eval_time: 29m, exp_samples: [{labels: '{alertname="BulkheadWebhookRecordsStale"}', value: 1}]}
      - expr: *firing
        eval_time: 34m
        exp_samples: [{labels: '{alertname="BulkheadWebhookRecordsStale"}', value: 1}, {labels: '{alertname="BulkheadWebhookUndecided"}', value: 1}]
      - {expr: *firing, eval_time: 60m, exp_samples: [{labels: '{alertname="BulkheadWebhookErrors"}', value: 1}]}
      - {expr: *firing, eval_time: 80m, exp_samples: [{labels: '{alertname="BulkheadWebhookCertificateExpiring"}', value: 1}]}

  - name: a permission is missing for a while
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x60}
      - {series: 'bulkhead_unreadable_parts{@a}', values: 0x10 1x20 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - {expr: *firing, eval_time: 25m, exp_samples: [{labels: '{alertname="BulkheadCannotRead"}', value: 1}]}
      - {expr: *firing, eval_time: 35m, exp_samples: []}

  - name: people and receivers are slow, and only the leader counts findings and deliveries
    interval: 1m
    input_series:
      - {series: 'bulkhead_leader{@a}', values: 1x120}
      - {series: 'bulkhead_oldest_waiting_request_age_seconds{@a}', values: 86000+60x20 0x99}
      - {series: 'bulkhead_expiring_exceptions{@a}', values: 0x20 2x20 0x79}
      - {series: 'bulkhead_findings{@a,severity="critical"}', values: 0x40 1x20 0x59}
      - {series: 'bulkhead_findings{@a,severity="warning"}', values: 3x120}
      - {series: 'bulkhead_findings{@b,severity="critical"}', values: NaN+0x120}
      - {series: 'bulkhead_failing_deliveries{@a}', values: 1x3 0x56 1x20 0x39}
      - {series: 'bulkhead_failing_deliveries{@b}', values: 0x120}
      - {series: 'bulkhead_feed_up{@a,feed="hubble"}', values: 0 0 1x88 0x10 1x19}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: []}
      - {expr: *firing, eval_time: 18m, exp_samples: [{labels: '{alertname="BulkheadRequestWaiting"}', value: 1}]}
      - {expr: *firing, eval_time: 39m, exp_samples: [{labels: '{alertname="BulkheadExceptionsExpiring"}', value: 1}]}
      - {expr: *firing, eval_time: 59m, exp_samples: [{labels: '{alertname="BulkheadCriticalFindings"}', value: 1}]}
      - {expr: *firing, eval_time: 79m, exp_samples: [{labels: '{alertname="BulkheadDeliveriesFailing"}', value: 1}]}
      - {expr: *firing, eval_time: 99m, exp_samples: [{labels: '{alertname="BulkheadFeedDown"}', value: 1}]}
      - {expr: *firing, eval_time: 115m, exp_samples: []}
