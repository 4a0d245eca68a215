resources: [sessions.yaml, worker.yaml]

configMapGenerator:
  - name: worker-config
    namespace: andon
    files: [config.toml]
