# Prometheus alert rules. To test them: promtool test rules monitoring/alerts_test.yml
groups:
  - name: freshet
    rules:
      - alert: FreshetDown
        expr: up{job="freshet"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. It is down or still recovering."

      - alert: FreshetSourceStalled
        expr: freshet_source_status{status="stalled"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Source {{ $labels.name }} is stalled. freshet_catalog.sources says why."

      # Lag in terms of the source's own pace, so one rule fits busy and quiet topics.
      - alert: FreshetSourceLagging
        expr: |
          sum without (partition) (freshet_partition_lag_messages)
            > 60 * sum without (partition) (rate(freshet_partition_next_offset[5m]))
          and ignoring (type, status) freshet_source_status{status="running"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Source {{ $labels.name }} has over a minute of reading ahead of it."

      - alert: FreshetDeadLetters
        expr: increase(freshet_source_dead_letters_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Source {{ $labels.name }} is setting records aside in freshet_catalog.dead_letters."

      - alert: FreshetViewInError
        expr: freshet_view_status{status=~"error|suspended"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "View {{ $labels.name }} cannot be read. freshet_catalog.views says why."

      - alert: FreshetOverLatencyBudget
        expr: |
          rate(freshet_latency_breaches_total{stage="total"}[5m])
            > 0.01 * rate(freshet_latency_seconds_count{stage="total"}[5m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of records reach {{ $labels.name }} late. freshet_catalog.latency names the stage."

      - alert: FreshetSinkStalled
        expr: freshet_sink_status{status="stalled"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Sink {{ $labels.name }} is stalled. freshet_catalog.sinks says why."

      - alert: FreshetSinkLagging
        expr: |
          freshet_sink_lag_seconds > 60
          and ignoring (status) freshet_sink_status{status="running"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Sink {{ $labels.name }} is over a minute behind."

      - alert: FreshetCheckpointsFailing
        expr: increase(freshet_checkpoint_failures_total[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Checkpoints are failing, so sources will soon wait. freshet_catalog.checkpoints says why."

      - alert: FreshetDiskLow
        expr: freshet_disk_free_bytes < 0.1 * freshet_disk_size_bytes
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The data directory's disk is over 90% full. Writes stop when it is full."

      - alert: FreshetWritesStopped
        expr: freshet_writes_stopped == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Writes are stopped, because the data directory's disk is full or failing."

      - alert: FreshetDiskFillingUp
        expr: predict_linear(freshet_disk_free_bytes[1h], 6 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "At this pace the data directory's disk is full within six hours."
