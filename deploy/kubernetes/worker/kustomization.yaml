# What each folder in ../tenants starts from.
resources: [sessions.yaml, worker.yaml]

configMapGenerator:
  - name: worker-config
    namespace: andon
    files: [config.toml]
