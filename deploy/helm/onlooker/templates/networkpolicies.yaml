{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $callers := dict "gateway" list "capture" (list "gateway") "classify" (list "gateway" "capture") "aggregate" (list "gateway" "classify") }}
{{- range $service, $from := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "onlooker.metadata" (list $ $service) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "onlooker.selector" (list $ $service) | nindent 6 }}
  ingress:
    {{- if eq $service "gateway" }}
    - ports: [{port: 7070}, {port: 7071}]
      from: {{ toJson $policy.clients }}
    {{- else }}
    - ports: [{port: 7071}]
      from:
        {{- range $from }}
        - podSelector:
            matchLabels:
              {{- include "onlooker.selector" (list $ .) | nindent 14 }}
        {{- end }}
    {{- end }}
    {{- with $policy.monitoring }}
    - ports: [{port: 7070}]
      from: {{ toJson . }}
    {{- end }}
  {{- if eq $service "capture" }}
  # Behind the address guard, a second wall between visited pages and the private network.
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 7071}]
      to:
        - podSelector:
            matchLabels:
              {{- include "onlooker.selector" (list $ "classify") | nindent 14 }}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    {{- with $policy.captureEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
