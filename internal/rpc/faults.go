package rpc

import (
	"context"
	"log/slog"
	"runtime/debug"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func containUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (_ any, err error) {
	defer contain(ctx, info.FullMethod, &err)
	return handler(ctx, request)
}

func containStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) (err error) {
	defer contain(stream.Context(), info.FullMethod, &err)
	return handler(server, stream)
}

// contain logs a call that failed by our fault, and keeps its panic from ending the other calls.
func contain(ctx context.Context, method string, err *error) {
	if cause := recover(); cause != nil {
		slog.ErrorContext(ctx, "call panicked", "method", method, "cause", cause, "stack", string(debug.Stack()))
		*err = status.Error(codes.Internal, "a fault in the server; its log has the details")
	} else if code := status.Code(*err); ctx.Err() == nil && (code == codes.Internal || code == codes.Unknown || code == codes.DataLoss) {
		slog.ErrorContext(ctx, "call failed", "method", method, "error", *err)
	}
}
