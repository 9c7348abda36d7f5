# prometheus --config.file monitoring/prometheus.yml
# For a server with a password or TLS, see docs/monitoring.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: freshet
    static_configs:
      - targets: ["127.0.0.1:6876"]
