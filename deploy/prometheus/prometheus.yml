# Paths are relative to this file.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: oracle
    authorization:
      credentials_file: token/viewer
    file_sd_configs:
      - files: [replicas.yml]
