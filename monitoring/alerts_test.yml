# promtool test rules monitoring/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a restart is not an outage
    interval: 1m
    input_series:
      - series: 'up{job="freshet",instance="a"}'
        values: 1 0 1 0x5
      - series: 'up{job="other",instance="b"}'
        values: 0x9
    alert_rule_test:
      - {alertname: FreshetDown, eval_time: 2m, exp_alerts: []}
      - alertname: FreshetDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: freshet, instance: a}
            exp_annotations:
              summary: "a cannot be scraped. It is down or still recovering."

  - name: only a lasting stall counts
    interval: 1m
    input_series:
      - series: 'freshet_source_status{name="orders",type="kafka",status="stalled"}'
        values: 0 1 1 0 1x10
      - series: 'freshet_source_status{name="users",type="kafka",status="stalled"}'
        values: 0x15
      - series: 'freshet_sink_status{name="out",type="kafka",status="stalled"}'
        values: 0 1 1 0 1x10
      - series: 'freshet_sink_status{name="idle",type="kafka",status="paused"}'
        values: 1x15
    alert_rule_test:
      - {alertname: FreshetSourceStalled, eval_time: 7m, exp_alerts: []}
      - alertname: FreshetSourceStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, name: orders, type: kafka, status: stalled}
            exp_annotations:
              summary: "Source orders is stalled. freshet_catalog.sources says why."
      - {alertname: FreshetSinkStalled, eval_time: 7m, exp_alerts: []}
      - alertname: FreshetSinkStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, name: out, type: kafka, status: stalled}
            exp_annotations:
              summary: "Sink out is stalled. freshet_catalog.sinks says why."

  - name: lag is judged by the pace of all partitions, and not while paused
    interval: 1m
    input_series:
      - series: 'freshet_partition_lag_messages{name="slow",partition="0"}'
        values: 40x20
      - series: 'freshet_partition_lag_messages{name="slow",partition="1"}'
        values: 40x20
      - series: 'freshet_partition_next_offset{name="slow",partition="0"}'
        values: 0+30x20
      - series: 'freshet_partition_next_offset{name="slow",partition="1"}'
        values: 0+30x20
      - series: 'freshet_source_status{name="slow",type="kafka",status="running"}'
        values: 1x20
      - series: 'freshet_partition_lag_messages{name="busy",partition="0"}'
        values: 50000x20
      - series: 'freshet_partition_next_offset{name="busy",partition="0"}'
        values: 0+600000x20
      - series: 'freshet_source_status{name="busy",type="kafka",status="running"}'
        values: 1x20
      - series: 'freshet_partition_lag_messages{name="paused",partition="0"}'
        values: 0+1000x20
      - series: 'freshet_partition_next_offset{name="paused",partition="0"}'
        values: 7x20
      - series: 'freshet_source_status{name="paused",type="kafka",status="running"}'
        values: 0x20
    alert_rule_test:
      - {alertname: FreshetSourceLagging, eval_time: 8m, exp_alerts: []}
      - alertname: FreshetSourceLagging
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, name: slow}
            exp_annotations:
              summary: "Source slow has over a minute of reading ahead of it."

  - name: new dead letters count, and old ones do not
    interval: 1m
    input_series:
      - series: 'freshet_source_dead_letters_total{name="orders"}'
        values: 3x5 4x20
    alert_rule_test:
      - {alertname: FreshetDeadLetters, eval_time: 5m, exp_alerts: []}
      - alertname: FreshetDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, name: orders}
            exp_annotations:
              summary: "Source orders is setting records aside in freshet_catalog.dead_letters."
      - {alertname: FreshetDeadLetters, eval_time: 20m, exp_alerts: []}

  - name: a view in error, which heals, and a suspended one
    interval: 1m
    input_series:
      - series: 'freshet_view_status{name="a",status="error"}'
        values: 1 1 1 0x5
      - series: 'freshet_view_status{name="b",status="suspended"}'
        values: 0x3 1x5
      - series: 'freshet_view_status{name="c",status="backfilling"}'
        values: 1x9
    alert_rule_test:
      - alertname: FreshetViewInError
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, name: a, status: error}
            exp_annotations:
              summary: "View a cannot be read. freshet_catalog.views says why."
      - alertname: FreshetViewInError
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, name: b, status: suspended}
            exp_annotations:
              summary: "View b cannot be read. freshet_catalog.views says why."

  - name: a budget allows one record in a hundred
    interval: 1m
    input_series:
      - series: 'freshet_latency_breaches_total{name="late",stage="total"}'
        values: 0+20x15
      - series: 'freshet_latency_seconds_count{name="late",stage="total"}'
        values: 0+1000x15
      - series: 'freshet_latency_breaches_total{name="fine",stage="total"}'
        values: 0+5x15
      - series: 'freshet_latency_seconds_count{name="fine",stage="total"}'
        values: 0+1000x15
    alert_rule_test:
      - {alertname: FreshetOverLatencyBudget, eval_time: 3m, exp_alerts: []}
      - alertname: FreshetOverLatencyBudget
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, name: late, stage: total}
            exp_annotations:
              summary: "Over 1% of records reach late late. freshet_catalog.latency names the stage."

  - name: a sink that delivers nothing is over its budget
    interval: 1m
    input_series:
      - series: 'freshet_latency_breaches_total{name="stuck",stage="total"}'
        values: 0+20x15
      - series: 'freshet_latency_seconds_count{name="stuck",stage="total"}'
        values: 1000x15
    alert_rule_test:
      - alertname: FreshetOverLatencyBudget
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, name: stuck, stage: total}
            exp_annotations:
              summary: "Over 1% of records reach stuck late. freshet_catalog.latency names the stage."

  - name: a stalled sink is not also called lagging
    interval: 1m
    input_series:
      - series: 'freshet_sink_lag_seconds{name="slow",type="kafka"}'
        values: 90x15
      - series: 'freshet_sink_status{name="slow",type="kafka",status="running"}'
        values: 1x15
      - series: 'freshet_sink_lag_seconds{name="quick",type="kafka"}'
        values: 2x15
      - series: 'freshet_sink_status{name="quick",type="kafka",status="running"}'
        values: 1x15
      - series: 'freshet_sink_lag_seconds{name="stuck",type="kafka"}'
        values: 900x15
      - series: 'freshet_sink_status{name="stuck",type="kafka",status="running"}'
        values: 0x15
    alert_rule_test:
      - {alertname: FreshetSinkLagging, eval_time: 5m, exp_alerts: []}
      - alertname: FreshetSinkLagging
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, name: slow, type: kafka}
            exp_annotations:
              summary: "Sink slow is over a minute behind."

  - name: one failed checkpoint is let pass
    interval: 1m
    input_series:
      - series: 'freshet_checkpoint_failures_total{instance="a"}'
        values: 0+6x15
      - series: 'freshet_checkpoint_failures_total{instance="b"}'
        values: 0x3 1x12
    alert_rule_test:
      - alertname: FreshetCheckpointsFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: "Checkpoints are failing, so sources will soon wait. freshet_catalog.checkpoints says why."

  - name: writes that stay stopped, and ones that resume
    interval: 1m
    input_series:
      - series: 'freshet_writes_stopped{instance="a"}'
        values: 0 1 1 1
      - series: 'freshet_writes_stopped{instance="b"}'
        values: 0 1 0 1
    alert_rule_test:
      - alertname: FreshetWritesStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: "Writes are stopped, because the data directory's disk is full or failing."

  - name: a disk that fills, and one that does not
    interval: 1m
    input_series:
      - series: 'freshet_disk_free_bytes{instance="a"}'
        values: 400-3x120
      - series: 'freshet_disk_size_bytes{instance="a"}'
        values: 1000x120
      - series: 'freshet_disk_free_bytes{instance="b"}'
        values: 200x120
      - series: 'freshet_disk_size_bytes{instance="b"}'
        values: 1000x120
    alert_rule_test:
      - alertname: FreshetDiskFillingUp
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: "At this pace the data directory's disk is full within six hours."
      - {alertname: FreshetDiskLow, eval_time: 40m, exp_alerts: []}
      - alertname: FreshetDiskLow
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: "The data directory's disk is over 90% full. Writes stop when it is full."
