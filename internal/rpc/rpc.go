// Package rpc makes gRPC servers and clients that agree on sizes, keepalive, TLS and telemetry.
package rpc

import (
	"crypto/tls"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc/filters"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// MaxMessage is the size in bytes of the largest message that a server or client accepts.
const MaxMessage = 128 << 20

// A peer that vanishes without closing its connections is noticed within the sum of these.
const (
	pingAfter   = 15 * time.Second
	pingTimeout = 15 * time.Second
)

// Dispatch lasts as long as its replica does, and each site in it has a trace of its own.
var worthTracing = otelgrpc.WithFilter(filters.None(filters.HealthCheck(), filters.FullMethodName(pb.CaptureService_Dispatch_FullMethodName)))

// NewServer returns a server that speaks TLS, or plain text if config is nil.
func NewServer(config *tls.Config, options ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append([]grpc.ServerOption{
		grpc.Creds(transport(config)),
		grpc.MaxRecvMsgSize(MaxMessage),
		grpc.MaxHeaderListSize(64 << 10),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.ChainUnaryInterceptor(containUnary),
		grpc.ChainStreamInterceptor(containStream),
		grpc.StatsHandler(otelgrpc.NewServerHandler(worthTracing)),
	}, options...)...)
}

// Rebalanced makes a server's clients reconnect every minute, which is when they discover new replicas of it.
// Calls in flight finish undisturbed.
func Rebalanced() grpc.ServerOption {
	return grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout, MaxConnectionAge: time.Minute})
}

// Dial returns a connection that spreads calls over every address of target, with TLS unless config is nil.
// It connects on first use, and again within seconds of a server's return.
func Dial(target string, config *tls.Config, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient(target, append([]grpc.DialOption{
		grpc.WithTransportCredentials(transport(config)),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 3 * time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithStatsHandler(otelgrpc.NewClientHandler(worthTracing)),
	}, options...)...)
}

func transport(config *tls.Config) credentials.TransportCredentials {
	if config == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(config)
}
