# Two cores, and a worker for each tenant. docs/guides/deploy.md has the steps, and the secrets to make.
resources:
  - core.yaml
  - tenants/default
  # - tenants/shop

images:
  - name: andon
    newName: registry.example.com/andon
    newTag: latest
