apiVersion: v1
kind: Namespace
metadata:
  name: crucible
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: crucible
  namespace: crucible
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: crucible-data
  namespace: crucible
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: v1
kind: Service
metadata:
  name: crucible
  namespace: crucible
spec:
  selector:
    app.kubernetes.io/name: crucible
  ports:
    - name: http
      port: 8870
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crucible
  namespace: crucible
spec:
  # The data folder has one owner at a time. Run pods carry on while the controller is replaced.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: crucible
  template:
    metadata:
      labels:
        app.kubernetes.io/name: crucible
    spec:
      serviceAccountName: crucible
      enableServiceLinks: false
      # The pause process becomes PID 1, and reaps what Git leaves behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: crucible
          args: [serve]
          # Any other setting, such as DATABASE_URL or CONTROLLER_PUBLIC_URL, is a key of this Secret.
          envFrom:
            - secretRef:
                name: crucible
          env:
            - name: CONTROLLER_SECRETS_KEY
              valueFrom:
                secretKeyRef:
                  name: crucible
                  key: CONTROLLER_SECRETS_KEY
            - name: CONTROLLER_API_ADDR
              value: "0.0.0.0:8870"
            - name: CONTROLLER_DATA_DIR
              value: /data
            - name: CONTROLLER_DEPLOY_PROFILE
              value: /etc/crucible/profile/profile.toml
          ports:
            - name: http
              containerPort: 8870
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          # Not /healthz: a restart does not mend a database that is down.
          livenessProbe:
            tcpSocket: { port: http }
          resources:
            requests: { cpu: 100m, memory: 768Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: profile, mountPath: /etc/crucible/profile, readOnly: true }
            - { name: home, mountPath: /home/crucible }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: crucible-data
        - name: profile
          configMap:
            name: crucible-profile
        - name: home
          emptyDir: {}
        - name: tmp
          emptyDir: {}
