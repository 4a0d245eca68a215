# A worker, an account and a namespace for the tenant "shop". Copy the folder for each tenant, and change the name throughout.
resources: [../../worker]
nameSuffix: -shop

labels:
  - pairs: { app.kubernetes.io/instance: shop }
    includeSelectors: true

patches:
  - target: { kind: Namespace }
    patch: |-
      - { op: replace, path: /metadata/name, value: andon-sessions-shop }
  - target: { kind: Role|RoleBinding }
    patch: |-
      - { op: replace, path: /metadata/namespace, value: andon-sessions-shop }
  - target: { kind: StatefulSet }
    patch: |-
      - { op: replace, path: /spec/template/spec/containers/0/env/0/valueFrom/secretKeyRef/name, value: worker-shop }
