apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "onlooker.name" . }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
