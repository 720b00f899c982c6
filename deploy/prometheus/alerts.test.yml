# promtool test rules deploy/prometheus/alerts.test.yml
# Samples are a minute apart. Each alert is shown quiet, and firing.
rule_files: [alerts.yml]

tests:
  - name: findings rise above their usual rate, summed over replicas
    interval: 1m
    input_series:
      - {series: 'oracle_findings_total{instance="a",pattern="probing"}', values: 0+1x400 402+2x20}
      - {series: 'oracle_findings_total{instance="b",pattern="sweeping"}', values: 0x400 2+2x20}
    alert_rule_test:
      - {alertname: OracleFindingsRising, eval_time: 400m}
      - alertname: OracleFindingsRising
        eval_time: 420m
        exp_alerts: &findings
          - exp_labels: {severity: warning}
            exp_annotations: {summary: More runs than usual are searching for answers. See `oracle finding list`.}

  - name: a new service has no usual rate, and one finding is no rise
    interval: 1m
    input_series:
      - {series: 'oracle_findings_total{instance="a",pattern="probing"}', values: 0 0 0 1 1 1 1 5 5}
    alert_rule_test:
      - {alertname: OracleFindingsRising, eval_time: 6m}
      - {alertname: OracleFindingsRising, eval_time: 8m, exp_alerts: *findings}

  - name: a quarter of the runs use up their checks, and then all do
    interval: 1m
    input_series:
      - {series: 'oracle_budget_used_ratio_count{instance="a"}', values: 0+4x80}
      - {series: 'oracle_budget_used_ratio_bucket{instance="a",le="0.99"}', values: 0+3x40 120x39}
    alert_rule_test:
      - {alertname: OracleBudgetsExhausted, eval_time: 40m}
      - alertname: OracleBudgetsExhausted
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Most runs use up their checks. Agents may be searching, or the budget is too small."}

  - name: two runs are too few to judge budgets by
    interval: 1m
    input_series:
      - {series: 'oracle_budget_used_ratio_count{instance="a"}', values: 0 1 2x28}
      - {series: 'oracle_budget_used_ratio_bucket{instance="a",le="0.99"}', values: 0x30}
    alert_rule_test:
      - {alertname: OracleBudgetsExhausted, eval_time: 20m}

  - name: one error in a check or a final fires, and invalid answers do not
    interval: 1m
    input_series:
      - {series: 'oracle_queries_total{instance="a",kind="check",outcome="invalid"}', values: 0+9x50}
      - {series: 'oracle_queries_total{instance="a",kind="check",outcome="error"}', values: 0x10 1x39}
      - {series: 'oracle_finals_total{instance="a",outcome="error"}', values: 0x40 1x9}
    alert_rule_test:
      - {alertname: OracleCheckerErrors, eval_time: 10m}
      - alertname: OracleCheckerErrors
        eval_time: 12m
        exp_alerts: &errors
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A checker is failing, so answers get no score. The log's entries give the cause."}
      - {alertname: OracleCheckerErrors, eval_time: 30m}
      - {alertname: OracleCheckerErrors, eval_time: 42m, exp_alerts: *errors}

  - name: detection catches up with a burst, and then falls behind and fails
    interval: 1m
    input_series:
      - {series: 'oracle_detection_lag_seconds{instance="a"}', values: 0 90 90 90 0x5 70+60x10}
      - {series: 'oracle_detection_failures_total{instance="a"}', values: 0x9 1+6x10}
    alert_rule_test:
      - {alertname: OracleDetectionBehind, eval_time: 3m}
      - {alertname: OracleDetectionFailing, eval_time: 9m}
      - alertname: OracleDetectionBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Checks wait more than a minute for detection, so findings come late."}
      - alertname: OracleDetectionFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Detection fails on some runs. The replicas' output names the task.}

  - name: a failed write names its replica, and a restart that resets the count is none
    interval: 1m
    input_series:
      - {series: 'oracle_log_write_failures_total{instance="a"}', values: 0x5 1x5}
      - {series: 'oracle_log_write_failures_total{instance="b"}', values: 7x5 0x5}
    alert_rule_test:
      - {alertname: OracleLogWritesFailing, eval_time: 5m}
      - alertname: OracleLogWritesFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a failed to write the log. Check the database and its disk.}

  - name: a replica restarts, and then stays down
    interval: 1m
    input_series:
      - {series: 'up{job="oracle",instance="a"}', values: 1 0 1 1 0 0 0}
    alert_rule_test:
      - {alertname: OracleReplicaDown, eval_time: 1m}
      - alertname: OracleReplicaDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: oracle, instance: a}
            exp_annotations: &down
              summary: A replica can't be scraped. It or the database is down, or the token was revoked.

  - name: no replica is listed
    interval: 1m
    alert_rule_test:
      - alertname: OracleReplicaDown
        eval_time: 2m
        exp_alerts:
          - {exp_labels: {severity: critical, job: oracle}, exp_annotations: *down}

  - name: a burst is shed, and then a lasting overload
    interval: 1m
    input_series:
      - {series: 'oracle_shed_calls_total{instance="a"}', values: 0 0 500x8 600+100x10}
    alert_rule_test:
      - {alertname: OracleSheddingLoad, eval_time: 3m}
      - alertname: OracleSheddingLoad
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Calls are being turned away. One run is flooding, or more replicas are needed."}
