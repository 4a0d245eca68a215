# The base that each folder in ../tenants builds on.
resources: [sessions.yaml, worker.yaml]

configMapGenerator:
  - name: worker-config
    namespace: andon
    files: [config.toml]
