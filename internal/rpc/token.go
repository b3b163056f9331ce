package rpc

import (
	"context"

	"google.golang.org/grpc"
)

// WithToken sends a bearer token with every call of a connection.
func WithToken(token string) grpc.DialOption { return grpc.WithPerRPCCredentials(bearer(token)) }

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// RequireTransportSecurity leaves the choice to whoever dials: loopback needs none.
func (bearer) RequireTransportSecurity() bool { return false }
