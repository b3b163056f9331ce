{{- if .Values.podMonitor.enabled }}
{{- range $service := list "gateway" "capture" "classify" "aggregate" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "onlooker.metadata" (list $ $service) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "onlooker.selector" (list $ $service) | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      relabelings:
        - {targetLabel: job, replacement: onlooker-{{ $service }}}
      {{- if eq $service "gateway" }}
      authorization:
        credentials: {name: {{ $.Values.secrets.main | quote }}, key: read-token}
      {{- if $.Values.secrets.tls }}
      scheme: https
      tlsConfig: {{ toJson $.Values.podMonitor.tlsConfig }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}
