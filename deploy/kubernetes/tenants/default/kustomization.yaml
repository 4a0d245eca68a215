resources: [../../worker]
nameSuffix: -default

labels:
  - pairs: { app.kubernetes.io/instance: default }
    includeSelectors: true
