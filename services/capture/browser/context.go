package browser

import (
	"context"
	"errors"
	"time"
)

// patience is how long the browser may take over its own affairs, on a busy machine, before it counts as hung.
const patience = 45 * time.Second

// Handler hears everything that happens in a context. Calls come one at a time, in order, and must not block.
type Handler interface {
	// Attached is called for each new target before it runs. What it sends takes effect first.
	Attached(*Session)
	// Event is called for every event. A "Fetch.requestPaused" must be answered on the event's session.
	Event(Event)
}

// Context is a fresh browser state with one page in it.
type Context struct {
	// Page is the top-level page.
	Page *Session

	browser *Browser
	id      string
	handler Handler
	opened  chan struct{}
}

// NewContext opens a blank page whose traffic all goes to a proxy. Every error is the browser's fault or ctx's.
func (b *Browser) NewContext(ctx context.Context, proxy string, handler Handler) (*Context, error) {
	defer b.Hurry()() // the browser waits for the display process when it opens and closes windows
	var created struct {
		ID string `json:"browserContextId"`
	}
	// Without the bypass rule, loopback addresses would not go through the proxy.
	err := b.call("Target.createBrowserContext", Params{"proxyServer": proxy, "proxyBypassList": "<-loopback>"}, &created)
	if err != nil {
		return nil, err
	}
	c := &Context{browser: b, id: created.ID, handler: handler, opened: make(chan struct{})}
	b.router.add(c)
	b.pacer.change(func(p *pacer) { p.pages++ })
	if err := c.open(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Context) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the browser opened no page"))
	defer cancel()
	root := c.browser.router.root
	root.Send("Browser.setDownloadBehavior", Params{"behavior": "deny", "browserContextId": c.id})
	if err := c.browser.call("Target.createTarget", Params{"url": "about:blank", "browserContextId": c.id}, nil); err != nil {
		return err
	}
	select {
	case <-c.opened:
		// Commands run in order, so this reply says that the page is set up.
		return c.Page.Call(ctx, "Page.getFrameTree", nil, nil)
	case <-root.alive.Done():
		return ErrGone
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Context) attached(s *Session) {
	c.handler.Attached(s)
	s.Send("Target.setAutoAttach", Params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})
	if s.Kind == "page" && c.Page == nil {
		c.Page = s
		close(c.opened)
	}
}

// Cookies decodes the reply of Storage.getCookies, which the browser gives even if the page has hung.
func (c *Context) Cookies(ctx context.Context, reply any) error {
	return c.browser.router.root.Call(ctx, "Storage.getCookies", Params{"browserContextId": c.id}, reply)
}

// Alive ends when the page does, with the cause ErrCrashed or ErrGone if it was not closed.
func (c *Context) Alive() context.Context { return c.Page.alive }

// Close discards the context with all that is in it, whatever its pages are doing.
func (c *Context) Close() {
	defer c.browser.Hurry()()
	defer c.browser.pacer.change(func(p *pacer) { p.pages-- })
	_ = c.browser.call("Target.disposeBrowserContext", Params{"browserContextId": c.id}, nil) // if it fails, the browser is gone
	c.browser.router.remove(c)
}
