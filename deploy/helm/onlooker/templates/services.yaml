apiVersion: v1
kind: Service
metadata:
  {{- include "onlooker.metadata" (list $ "gateway") | nindent 2 }}
spec:
  type: {{ .Values.gateway.serviceType }}
  selector:
    {{- include "onlooker.selector" (list $ "gateway") | nindent 4 }}
  ports:
    - {name: http, port: 7070}
    - {name: grpc, port: 7071}
{{- range $service := list "capture" "classify" "aggregate" }}
---
# Headless: callers see every pod, and spread the work themselves.
apiVersion: v1
kind: Service
metadata:
  {{- include "onlooker.metadata" (list $ $service) | nindent 2 }}
spec:
  clusterIP: None
  {{- if eq $service "capture" }}
  # A draining pod stays listed, so that gateways keep its stream until its visits are done.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "onlooker.selector" (list $ $service) | nindent 4 }}
  ports:
    - {name: grpc, port: 7071}
{{- end }}
