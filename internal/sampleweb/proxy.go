package sampleweb

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync"
)

// serveProxy takes both CONNECT and plain proxy requests. It names the cause of a failure as RFC 9209 says.
func (w *Web) serveProxy(rw http.ResponseWriter, r *http.Request) {
	host, known := w.lookup(r.URL.Hostname())
	fault := host.HTTP
	if r.Method == http.MethodConnect && r.URL.Port() != "80" {
		fault = host.HTTPS
	}
	switch {
	case !known:
		refuse(rw, "dns_error")
	case fault == Refused:
		refuse(rw, "connection_refused")
	case r.Method == http.MethodConnect:
		w.tunnel(rw, r.URL.Hostname(), fault)
	case fault == Silent:
		<-r.Context().Done()
	default:
		rw.Header().Set("Proxy-Status", "sampleweb") // no error: whatever the status, it is the site's
		w.serveOrigin(rw, r)
	}
}

func refuse(rw http.ResponseWriter, cause string) {
	rw.Header().Set("Proxy-Status", "sampleweb; error="+cause)
	rw.WriteHeader(http.StatusBadGateway)
}

// tunnel hands the client's connection to the origin server.
func (w *Web) tunnel(rw http.ResponseWriter, name string, fault Fault) {
	raw, buffered, err := http.NewResponseController(rw).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(raw, "HTTP/1.1 200 Connection established\r\n\r\n")
	if fault == Silent {
		_, _ = io.Copy(io.Discard, raw)
	}
	first, err := buffered.Peek(1)
	if err != nil || fault == Silent {
		_ = raw.Close()
		return
	}
	var conn net.Conn = peekedConn{raw, buffered.Reader}
	const tlsHandshake = 0x16
	if first[0] == tlsHandshake {
		conn = w.secure(conn, name, fault)
	}
	w.tunnels.offer(conn)
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// tunnels is a listener whose connections come from the proxy.
type tunnels struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newTunnels(addr net.Addr) *tunnels {
	return &tunnels{addr: addr, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (t *tunnels) offer(conn net.Conn) {
	select {
	case t.conns <- conn:
	case <-t.closed:
		_ = conn.Close()
	}
}

func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.conns:
		return conn, nil
	case <-t.closed:
		return nil, net.ErrClosed
	}
}

func (t *tunnels) Close() error {
	t.once.Do(func() { close(t.closed) })
	return nil
}

func (t *tunnels) Addr() net.Addr { return t.addr }
