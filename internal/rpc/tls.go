package rpc

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"
)

// PeerName is the DNS name in the certificate that each service shows to the others, whatever its address.
const PeerName = "onlooker.internal"

// ServerTLS serves a certificate, and takes up its renewal without a restart.
func ServerTLS(certFile, keyFile string) (*tls.Config, error) {
	pair, err := loadKeyPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil }}, nil
}

// MutualTLS suits both ends of a connection between services. Each end accepts only a certificate that the CA has
// issued for PeerName, so a CA that also serves other programs lets none of them in.
func MutualTLS(certFile, keyFile, caFile string) (*tls.Config, error) {
	pair, err := loadKeyPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	if err := pair.current().Leaf.VerifyHostname(PeerName); err != nil {
		return nil, fmt.Errorf("%s: %w", certFile, err)
	}
	pool, err := Authorities(caFile)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:           tls.VersionTLS13,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.current(), nil },
		RootCAs:              pool,
		ClientCAs:            pool,
		ClientAuth:           tls.RequireAndVerifyClientCert,
		ServerName:           PeerName,
		VerifyConnection:     func(c tls.ConnectionState) error { return c.PeerCertificates[0].VerifyHostname(PeerName) },
	}, nil
}

// keyPair is a certificate and its key, read again at most once a minute.
type keyPair struct {
	certFile, keyFile string

	mu   sync.Mutex
	cert *tls.Certificate
	read time.Time
}

func loadKeyPair(certFile, keyFile string) (*keyPair, error) {
	p := &keyPair{certFile: certFile, keyFile: keyFile}
	return p, p.load()
}

func (p *keyPair) load() error {
	p.read = time.Now()
	cert, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		return fmt.Errorf("load certificate %s: %w", p.certFile, err)
	}
	p.cert = &cert
	return nil
}

func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.read) > time.Minute {
		if err := p.load(); err != nil {
			slog.Warn("keeping the old certificate", "error", err)
		}
	}
	return p.cert
}

// Authorities reads a PEM file of CA certificates.
func Authorities(file string) (*x509.CertPool, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}

// IsLoopback reports whether a host, with or without a port, can only mean this machine. It asks no resolver.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
