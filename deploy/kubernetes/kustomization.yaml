# Two cores and the default tenant's worker. docs/deploy.md has the steps, and the secrets to make.
resources: [core.yaml, worker]

images:
  - name: andon
    newName: registry.example.com/andon
    newTag: latest
