package egress

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
)

// Client makes requests of our own, such as for robots.txt, under the same guard, proxy and trust as a visit's.
func (n *Network) Client() *http.Client {
	transport := &http.Transport{DisableKeepAlives: true}
	if n.trust != nil {
		transport.TLSClientConfig = &tls.Config{RootCAs: n.trust.all}
	}
	if n.proxy != nil {
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return n.proxy, n.permit(Address(r.URL)) }
	} else {
		transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			conn, failure := n.dial(ctx, address)
			if failure != nil {
				return nil, failure.err
			}
			return conn, nil
		}
	}
	return &http.Client{Transport: transport}
}
