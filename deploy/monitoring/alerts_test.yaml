# promtool test rules deploy/monitoring/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a healthy run raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="onlooker-capture", instance="a"}', values: 1x40}
      - {series: 'up{job="onlooker-capture", instance="b"}', values: 0x40}
      - {series: onlooker_queue_sites, values: 9000-100x40}
      - {series: onlooker_capture_replicas, values: 1x40}
      - {series: onlooker_sites_committed_total, values: 0+100x40}
      - {series: 'onlooker_visits_total{outcome="OUTCOME_DNS"}', values: 0+99x40}
      - {series: 'onlooker_visits_total{outcome="OUTCOME_INTERNAL"}', values: 0+1x40}
      - {series: 'rpc_server_call_duration_seconds_count{job="onlooker", rpc_response_status_code="NOT_FOUND"}', values: 0+9x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: an outage raises everything
    interval: 1m
    input_series:
      - {series: 'up{job="onlooker-capture"}', values: 0x40}
      - {series: onlooker_queue_sites, values: 9000x40}
      - {series: onlooker_capture_replicas, values: 0x40}
      - {series: 'onlooker_visits_total{outcome="OUTCOME_INTERNAL"}', values: 0+1x40}
      - {series: 'rpc_server_call_duration_seconds_count{job="onlooker", rpc_response_status_code="UNAVAILABLE"}', values: 0+9x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="OnlookerDown"}', value: 1}
          - {labels: '{alertname="OnlookerNoCapture"}', value: 1}
          - {labels: '{alertname="OnlookerStalled"}', value: 1}
          - {labels: '{alertname="OnlookerVisitsFailing"}', value: 1}
          - {labels: '{alertname="OnlookerCallsFailing"}', value: 1}
