apiVersion: v1
kind: ServiceAccount
metadata: { name: worker, namespace: andon }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: worker, namespace: andon }
spec:
  replicas: 1
  podManagementPolicy: Parallel
  serviceName: worker # the service need not exist, because a worker only connects out
  selector:
    matchLabels: { app.kubernetes.io/name: andon, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: andon, app.kubernetes.io/component: worker }
    spec:
      serviceAccountName: worker
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch # otherwise each start would open private files to the group
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: andon
          args: [worker, --core=$(PUBLIC_URL), --config=/etc/andon/config/config.toml, --log-format=json]
          env:
            - name: ANDON_TOKEN
              valueFrom: { secretKeyRef: { name: worker-default, key: token } }
            - name: PUBLIC_URL
              valueFrom: { configMapKeyRef: { name: site, key: url } }
            - name: SSL_CERT_DIR # to trust a private certificate authority in ca.crt
              value: /etc/ssl/certs:/etc/andon/site
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: config, mountPath: /etc/andon/config, readOnly: true }
            - { name: site, mountPath: /etc/andon/site, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: config, configMap: { name: worker-config } }
        - { name: site, configMap: { name: site } }
  volumeClaimTemplates: # the worker's identity, clones, worktrees and recordings
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
