# Each replica counts its own calls, so list them all here, and never the proxy.
- targets: ["oracle-1:8000", "oracle-2:8000"]
