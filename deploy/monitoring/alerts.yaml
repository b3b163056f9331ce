# Prometheus rules. They expect the services to be scraped by jobs whose names start with "onlooker".
groups:
  - name: onlooker
    rules:
      - alert: OnlookerDown
        expr: max by (job) (up{job=~"onlooker.*"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No process of {{ $labels.job }} answers.
      - alert: OnlookerNoCapture
        expr: max(onlooker_queue_sites) > 0 and max(onlooker_capture_replicas) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Sites are waiting, and no gateway reaches a capture replica.
      - alert: OnlookerStalled
        expr: max(onlooker_queue_sites) > 0 unless sum(rate(onlooker_sites_committed_total[10m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Sites are waiting, and none is being committed. Check Redis's memory, the archive and the network.
      - alert: OnlookerVisitsFailing
        expr: sum(rate(onlooker_visits_total{outcome="OUTCOME_INTERNAL"}[15m])) / sum(rate(onlooker_visits_total[15m])) > 0.02
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 2% of visits fail on our side. Check capture's memory and log.
      - alert: OnlookerWebhookFailing
        expr: max by (dataset) (onlooker_dataset_webhooks_failing) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A webhook of {{ $labels.dataset }} is failing. 'onlooker dataset webhook list' says why.
      - alert: OnlookerCallsFailing
        expr: >-
          sum by (job) (rate(rpc_server_call_duration_seconds_count{job=~"onlooker.*", rpc_response_status_code=~"UNAVAILABLE|INTERNAL|UNKNOWN"}[5m]))
          / sum by (job) (rate(rpc_server_call_duration_seconds_count{job=~"onlooker.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the calls to {{ $labels.job }} fail.
