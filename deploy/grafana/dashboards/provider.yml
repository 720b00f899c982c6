apiVersion: 1
providers:
  - name: oracle
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
