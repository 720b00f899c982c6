groups:
  - name: oracle
    rules:
      - alert: OracleFindingsRising
        # At least 3 in 15 minutes, and over three times the rate of the 6 hours before.
        expr: |
          sum(increase(oracle_findings_total[15m])) >= 3
          unless
          sum(rate(oracle_findings_total[15m])) <= 3 * sum(rate(oracle_findings_total[6h] offset 15m))
        labels: {severity: warning}
        annotations:
          summary: More runs than usual are searching for answers. See `oracle finding list`.

      - alert: OracleBudgetsExhausted
        # Counted by run, so that one run which keeps asking can't raise it.
        expr: |
          1 - sum(increase(oracle_budget_used_ratio_bucket{le="0.99"}[30m]))
            / sum(increase(oracle_budget_used_ratio_count[30m])) > 0.5
          and
          sum(increase(oracle_budget_used_ratio_count[30m])) >= 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Most runs use up their checks. Agents may be searching, or the budget is too small.

      - alert: OracleCheckerErrors
        expr: |
          sum(increase(oracle_queries_total{outcome="error"}[10m])) > 0
          or
          sum(increase(oracle_finals_total{outcome="error"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A checker is failing, so answers get no score. The log's entries give the cause.

      - alert: OracleDetectionBehind
        expr: max(oracle_detection_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Checks wait more than a minute for detection, so findings come late.

      - alert: OracleDetectionFailing
        expr: sum(increase(oracle_detection_failures_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Detection fails on some runs. The replicas' output names the task.

      - alert: OracleLogWritesFailing
        expr: increase(oracle_log_write_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} failed to write the log. Check the database and its disk."

      - alert: OracleReplicaDown
        # A scrape's token is checked in the database, so this fires when that is down too.
        expr: up{job="oracle"} == 0 or absent(up{job="oracle"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica can't be scraped. It or the database is down, or the token was revoked.

      - alert: OracleSheddingLoad
        expr: sum(rate(oracle_shed_calls_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Calls are being turned away. One run is flooding, or more replicas are needed.
