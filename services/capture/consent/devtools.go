package consent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/onlooker/onlooker/internal/clock"
	"github.com/onlooker/onlooker/services/capture/browser"
)

// An object is a JavaScript value in a page.
type object struct {
	page *browser.Session
	id   string
}

// run sends a command that evaluates JavaScript. The result goes into value or, if that is nil, stays in the page.
func run(ctx context.Context, page *browser.Session, method string, params browser.Params, value any) (object, error) {
	var reply struct {
		Result struct {
			ID    string `json:"objectId"`
			Value any    `json:"value"`
		} `json:"result"`
		Exception *struct {
			Text string `json:"text"`
		} `json:"exceptionDetails"`
	}
	reply.Result.Value, params["returnByValue"] = value, value != nil
	err := page.Call(ctx, method, params, &reply)
	if err == nil && reply.Exception != nil {
		err = errors.New("a script failed in the page")
	}
	return object{page, reply.Result.ID}, err
}

func arguments(values ...any) []browser.Params {
	all := make([]browser.Params, len(values))
	for i, value := range values {
		all[i] = browser.Params{"value": value}
		if o, ok := value.(object); ok {
			all[i] = browser.Params{"objectId": o.id}
		}
	}
	return all
}

// call calls one of the object's methods. The result is as with run.
func (o object) call(ctx context.Context, method string, value any, args ...any) (object, error) {
	return run(ctx, o.page, "Runtime.callFunctionOn", browser.Params{
		"objectId": o.id, "functionDeclaration": "function (...args) { return this." + method + "(...args); }", "arguments": arguments(args...),
	}, value)
}

// resolve returns a node as an object of one world.
func resolve(ctx context.Context, page *browser.Session, node, world int) (object, error) {
	var reply struct {
		Object struct {
			ID string `json:"objectId"`
		} `json:"object"`
	}
	err := page.Call(ctx, "DOM.resolveNode", browser.Params{"backendNodeId": node, "executionContextId": world}, &reply)
	return object{page, reply.Object.ID}, err
}

// click clicks an element as a person would, having called ready, and says when. If something covers the element,
// the click goes straight to it and not through the pointer, so that nothing else is ever clicked.
func (o object) click(ctx context.Context, ready func()) (moment time.Time, _ error) {
	quad, err := o.restingPlace(ctx)
	if err != nil {
		return moment, err
	}
	mouse := func(event, button string) browser.Params {
		return browser.Params{"type": event, "x": (quad[0] + quad[4]) / 2, "y": (quad[1] + quad[5]) / 2, "button": button, "clickCount": 1}
	}
	if err := o.page.Call(ctx, "Input.dispatchMouseEvent", mouse("mouseMoved", "none"), nil); err != nil {
		return moment, err
	}
	ready()
	var reached bool
	if _, err := o.call(ctx, "matches", &reached, ":hover"); err != nil {
		return moment, err
	}
	// A click may end its own frame before the reply comes, so whether it worked is judged by the page.
	if moment = time.Now(); reached {
		o.page.Send("Input.dispatchMouseEvent", mouse("mousePressed", "left"))
		_ = o.page.Call(ctx, "Input.dispatchMouseEvent", mouse("mouseReleased", "left"), nil)
	} else {
		_, _ = o.call(ctx, "click", nil)
	}
	return moment, nil
}

// restingPlace waits for an element to stop moving, and returns its corners in the window.
func (o object) restingPlace(ctx context.Context) (quad []float64, _ error) {
	for range 20 {
		var reply struct {
			Quads [][]float64 `json:"quads"`
		}
		if err := o.page.Call(ctx, "DOM.getContentQuads", browser.Params{"objectId": o.id}, &reply); err != nil {
			return nil, err
		}
		if len(reply.Quads) == 0 {
			return nil, errors.New("it is no longer shown")
		}
		if slices.Equal(quad, reply.Quads[0]) {
			break
		}
		quad = reply.Quads[0]
		clock.Sleep(ctx, 60*time.Millisecond)
	}
	return quad, nil
}
