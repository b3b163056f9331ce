package egress

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"net"
	"time"
)

// trust makes the browser accept an extra CA. Chromium has no switch for that: the nearest one waives every check,
// name and expiry too, for any chain that shows a given key. So we verify a server against the CA ourselves, and
// only then stand between it and the browser, with a key that exists in this process alone. Every other server is
// passed through untouched, for the browser to judge.
type trust struct {
	extra, all *x509.CertPool
	standIn    tls.Certificate
	keyHash    string
}

func newTrust(pem []byte) (*trust, error) {
	t := &trust{extra: x509.NewCertPool()}
	if !t.extra.AppendCertsFromPEM(pem) {
		return nil, errors.New("--ca-cert holds no PEM certificate")
	}
	var err error
	if t.all, err = x509.SystemCertPool(); err != nil {
		return nil, err
	}
	t.all.AppendCertsFromPEM(pem)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Onlooker"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	hash := sha256.Sum256(public)
	t.standIn, t.keyHash = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, base64.StdEncoding.EncodeToString(hash[:])
	return t, err
}

// TrustedKey is the base64 SHA-256 of the public key that the browser must accept, or empty without an extra CA.
func (n *Network) TrustedKey() string {
	if n.trust == nil {
		return ""
	}
	return n.trust.keyHash
}

func (r *Route) serveTrusted(ctx context.Context, browser net.Conn, address string) {
	raw := r.dial(ctx, address)
	if raw == nil {
		return
	}
	host, _, _ := net.SplitHostPort(address)
	var server *tls.Conn
	held := &heldConn{Conn: browser}
	front := tls.Server(held, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		server = tls.Client(raw, &tls.Config{ServerName: host, RootCAs: r.network.trust.extra, NextProtos: hello.SupportedProtos})
		if err := server.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		held.released = true
		r.noteCertificate(address, server.ConnectionState().PeerCertificates[0])
		config := &tls.Config{
			Certificates: []tls.Certificate{r.network.trust.standIn},
			// This leg never leaves the machine, so it takes the cheapest handshake.
			CurvePreferences: []tls.CurveID{tls.X25519}, SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true,
		}
		if protocol := server.ConnectionState().NegotiatedProtocol; protocol != "" {
			config.NextProtos = []string{protocol}
		}
		return config, nil
	}})
	if err := front.HandshakeContext(ctx); err == nil {
		splice(front, server)
	} else if !held.released {
		_ = raw.Close()
		r.tunnel(ctx, browser, address, held.taken.Bytes())
	}
}

// heldConn keeps what is read and sends nothing until it is released, so that a handshake can be given up unseen.
type heldConn struct {
	net.Conn
	taken    bytes.Buffer
	released bool
}

func (c *heldConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.released {
		c.taken.Write(p[:n])
	}
	return n, err
}

func (c *heldConn) Write(p []byte) (int, error) {
	if !c.released {
		return len(p), nil
	}
	return c.Conn.Write(p)
}
