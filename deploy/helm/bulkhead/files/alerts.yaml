# A Prometheus rule file. The chart puts the release's own labels in place of job="bulkhead".
groups:
  - name: bulkhead
    rules:
      - alert: BulkheadNoLeader
        expr: absent(bulkhead_leader{job="bulkhead"} == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No Bulkhead replica is writing to the cluster.
          description: Policies stay in force, but nothing is applied, expired or repaired. Look at the pods and their logs.
      - alert: BulkheadOnHold
        expr: max by (namespace) (bulkhead_held{job="bulkhead"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Bulkhead is on hold and writes nothing.
          description: It is paused, or its database is not the cluster's. bulkhead doctor says which, and the way out.
      - alert: BulkheadOutOfSync
        expr: >-
          max by (namespace) ((
            bulkhead_pending_namespaces{job="bulkhead"} + bulkhead_failing_namespaces{job="bulkhead"}
            + bulkhead_revision{job="bulkhead"} - bulkhead_applied_revision{job="bulkhead"}
          ) unless bulkhead_leader{job="bulkhead"} == 0 unless bulkhead_held{job="bulkhead"} == 1) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cluster has differed from Bulkhead's records for ten minutes.
          description: GET /api/v1/network/sync names the namespaces and their errors.
      - alert: BulkheadCannotRead
        expr: max by (namespace) (bulkhead_unreadable_parts{job="bulkhead"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Bulkhead cannot read objects that it should keep, such as the guardrails.
          description: They may have been changed or deleted, and are not repaired. bulkhead sync status says which, and why.
      - alert: BulkheadRepeatedDrift
        expr: sum by (namespace, kind) (increase(bulkhead_repairs_total{job="bulkhead"}[15m])) > 5
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Something keeps editing Bulkhead's {{ $labels.kind }} objects.
          description: Each edit is undone, and is in force until then. Bulkhead's log and its Kubernetes Events name the objects.
      - alert: BulkheadDatabaseAway
        expr: min by (namespace) (bulkhead_database_connected{job="bulkhead"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A Bulkhead replica cannot reach PostgreSQL.
          description: It answers 503. Isolation is still repaired, from the last records that were seen.
      - alert: BulkheadOpenNamespaces
        expr: max by (namespace) (bulkhead_open_namespaces{job="bulkhead"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Some namespaces are in no team, and are open to everyone.
          description: bulkhead findings names them under open-namespace. Adopt each into a team, or acknowledge its finding.
      - alert: BulkheadQuarantine
        expr: max by (namespace) (bulkhead_quarantines{job="bulkhead"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A team or a service is quarantined.
          description: It is cut off until someone lifts that. bulkhead quarantine list says what, who started it, and why.
      - alert: BulkheadRequestWaiting
        expr: max by (namespace) (bulkhead_oldest_waiting_request_age_seconds{job="bulkhead"}) > 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A request for an exception has waited for more than a day.
          description: bulkhead exceptions --pending lists what waits. Approve or decline it.
      - alert: BulkheadExceptionsExpiring
        expr: max by (namespace) (bulkhead_expiring_exceptions{job="bulkhead"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Some exceptions expire within seven days.
          description: bulkhead findings names them under expiring-exception. Extend those that are still needed.
      - alert: BulkheadCriticalFindings
        expr: max by (namespace) (bulkhead_findings{job="bulkhead",severity="critical"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Something defeats isolation, or is broken by it.
          description: bulkhead findings lists the critical ones first, and says what to do. Fix or acknowledge each.
      - alert: BulkheadDeliveriesFailing
        expr: max by (namespace) (bulkhead_failing_deliveries{job="bulkhead"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A notification channel does not take its events.
          description: Each is retried for about a day. The leader's log names the channel, and bulkhead channels deliveries says why.
      - alert: BulkheadFeedDown
        expr: max by (namespace, feed) (bulkhead_feed_up{job="bulkhead"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Bulkhead gets no live traffic from {{ $labels.feed }}.
          description: Refusals are not seen, and the time counts as not watched. The leader's log says why.
      - alert: BulkheadWebhookUndecided
        expr: min by (namespace) (bulkhead_admission_records_usable{job="bulkhead-admission"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A replica of the admission webhook has no records that it may use.
          description: It denies whatever is in deny mode. Its log says why, such as a wrong database or a newer schema.
      - alert: BulkheadWebhookRecordsStale
        expr: max by (namespace) (bulkhead_admission_records_age_seconds{job="bulkhead-admission"}) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A replica of the admission webhook cannot update its records.
          description: It stops deciding 30 s after the next change. Its log says why.
      - alert: BulkheadWebhookErrors
        expr: sum by (namespace, kind) (increase(bulkhead_admission_decisions_total{job="bulkhead-admission",result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The admission webhook keeps failing on {{ $labels.kind }}.
          description: Those writes are denied, and each denial has the cause, such as a module that traps or runs out of time.
      - alert: BulkheadWebhookCertificateExpiring
        expr: min by (namespace) (bulkhead_admission_certificate_expiry_timestamp_seconds{job="bulkhead-admission"}) - time() < 30 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The admission webhook has no certificate, or one that expires within 30 days.
          description: Bulkhead's leader rotates it, in the Secret bulkhead-admission-tls. Run bulkhead doctor.
