version: v2
plugins:
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-grpc-gateway]
    out: proto
    opt:
      - paths=source_relative
      - grpc_api_configuration=proto/onlooker/v1/gateway.yaml
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-openapiv2]
    out: services/gateway/rest
    strategy: all
    opt:
      - grpc_api_configuration=proto/onlooker/v1/gateway.yaml
      - allow_merge=true
      - merge_file_name=generated
      - json_names_for_fields=false
      - openapi_naming_strategy=simple
