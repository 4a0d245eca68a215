apiVersion: v1
kind: Namespace
metadata:
  name: andon
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: core, namespace: andon }
spec:
  replicas: 2
  # Only the leader is ready, so a rolling update would wait forever. For the same reason, a rollout never shows as complete.
  strategy: { type: Recreate }
  progressDeadlineSeconds: 2147483647
  selector:
    matchLabels: { app.kubernetes.io/name: andon, app.kubernetes.io/component: core }
  template:
    metadata:
      labels: { app.kubernetes.io/name: andon, app.kubernetes.io/component: core }
    spec:
      automountServiceAccountToken: false # a core never calls Kubernetes
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: core }
      containers:
        - name: core
          image: andon
          args:
            - serve
            - --listen=:7420
            - --url=$(PUBLIC_URL)
            - --tls-cert=/etc/andon/tls/tls.crt
            - --tls-key=/etc/andon/tls/tls.key
            - --no-worker
            - --log-format=json
          env:
            - name: PUBLIC_URL
              valueFrom: { configMapKeyRef: { name: site, key: url } }
            - name: ANDON_DATABASE
              valueFrom: { secretKeyRef: { name: core, key: database } }
            - name: ANDON_OPERATOR_TOKEN
              valueFrom: { secretKeyRef: { name: core, key: operator-token } }
          ports:
            - { name: https, containerPort: 7420 }
          startupProbe: # the first start of a release may replay the log
            httpGet: { path: /health, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /health, port: https, scheme: HTTPS }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /ready, port: https, scheme: HTTPS }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tls, mountPath: /etc/andon/tls, readOnly: true }
      volumes:
        - { name: data, emptyDir: {} } # all lasting state is in the database
        - { name: tls, secret: { secretName: tls } }
---
apiVersion: v1
kind: Service
metadata: { name: core, namespace: andon }
spec:
  type: LoadBalancer
  selector: { app.kubernetes.io/name: andon, app.kubernetes.io/component: core }
  ports:
    - { name: https, port: 443, targetPort: https }
