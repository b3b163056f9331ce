package rpc

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func issue(t *testing.T, name string) (cert, key, ca string) {
	dir := t.TempDir()
	must(0, Issue(dir, name))
	return filepath.Join(dir, CertFile), filepath.Join(dir, KeyFile), filepath.Join(dir, CAFile)
}

// fragile answers Drop, and panics in Recount.
type fragile struct {
	pb.UnimplementedAggregateServiceServer
}

func (fragile) Drop(context.Context, *pb.DropRequest) (*pb.DropResponse, error) { return nil, nil }

func (fragile) Recount(context.Context, *pb.RecountRequest) (*pb.RecountResponse, error) {
	panic("on purpose")
}

func connect(t *testing.T, serverTLS, clientTLS *tls.Config) pb.AggregateServiceClient {
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), NewServer(serverTLS)
	pb.RegisterAggregateServiceServer(server, fragile{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn := must(Dial(listener.Addr().String(), clientTLS))
	t.Cleanup(func() { _ = conn.Close() })
	return pb.NewAggregateServiceClient(conn)
}

func TestMutualTLSAdmitsOnlyPeers(t *testing.T) {
	cert, key, ca := issue(t, PeerName)
	ours := must(MutualTLS(cert, key, ca))
	showing := func(cert, key string) *tls.Config {
		return &tls.Config{RootCAs: must(Authorities(ca)), ServerName: PeerName, Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(cert, key))}}
	}
	strangerCert, strangerKey, _ := issue(t, PeerName)
	neighbourCert, neighbourKey, neighbourCA := issue(t, "billing.internal")
	ours.ClientCAs.AppendCertsFromPEM(must(os.ReadFile(neighbourCA)))

	for name, c := range map[string]struct {
		config *tls.Config
		want   codes.Code
	}{
		"a peer":                         {ours, codes.OK},
		"plain text":                     {nil, codes.Unavailable},
		"no certificate":                 {&tls.Config{RootCAs: ours.RootCAs, ServerName: PeerName}, codes.Unavailable},
		"another CA":                     {showing(strangerCert, strangerKey), codes.Unavailable},
		"a trusted CA, but another name": {showing(neighbourCert, neighbourKey), codes.Unavailable},
	} {
		if _, err := connect(t, ours, c.config).Drop(t.Context(), &pb.DropRequest{}); status.Code(err) != c.want {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
}

func TestARenewedCertificateIsTakenUp(t *testing.T) {
	cert, key, _ := issue(t, "old.example")
	pair := must(loadKeyPair(cert, key))
	must(0, Issue(filepath.Dir(cert), "new.example"))
	pair.read = pair.read.Add(-2 * time.Minute)
	if got := pair.current().Leaf.DNSNames[0]; got != "new.example" {
		t.Errorf("serving the certificate of %s", got)
	}
}

func TestAPanicEndsOnlyItsCall(t *testing.T) {
	client := connect(t, nil, nil)
	if _, err := client.Recount(t.Context(), &pb.RecountRequest{}); status.Code(err) != codes.Internal {
		t.Errorf("the call that panics: %v", err)
	}
	if _, err := client.Drop(t.Context(), &pb.DropRequest{}); err != nil {
		t.Errorf("the next call: %v", err)
	}
}

func TestIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:1": true, "127.8.9.1": true, "[::1]:1": true, "[::1]": true, "LocalHost:1": true,
		"": false, ":7070": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "localhost.example:1": false,
	} {
		if IsLoopback(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
