package consent

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/onlooker/onlooker/services/capture/browser"
)

// The caps of one search. A page that reaches one is not said to have no banner.
const (
	maxFrames      = 200
	maxClosedRoots = 200
)

//go:embed search.js
var searchScript string

var errTooLarge = errors.New("the page is too large to search whole")

type frameTree struct {
	Frame struct {
		ID  string `json:"id"`
		URL string `json:"url"`
	} `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

// place is where a frame lies in the page.
type place struct {
	Hidden    bool `json:"hidden"`
	Floating  bool `json:"floating"`
	InContent bool `json:"inContent"`
}

// A search is one look at every frame of a page, in worlds of our own that the page cannot see.
type search struct {
	page        *browser.Session
	closedRoots map[string][]int // by frame
	frames      int
	capped      bool
	address     string
	found       banners
}

// look searches a page. Closed shadow roots, which are costly to find, are entered only if deep is set.
func look(ctx context.Context, page *browser.Session, deep bool) (*search, error) {
	s := &search{page: page, closedRoots: map[string][]int{}}
	if deep {
		s.findClosedRoots(ctx)
	}
	var reply struct {
		Tree frameTree `json:"frameTree"`
	}
	if err := page.Call(ctx, "Page.getFrameTree", nil, &reply); err != nil {
		return s, err
	}
	s.address = reply.Tree.Frame.URL
	err := s.frame(ctx, reply.Tree, nil)
	if s.found.sort(); s.capped && len(s.found) == 0 {
		err = errTooLarge
	}
	return s, errors.Join(err, context.Cause(ctx))
}

// frame searches a frame and the visible ones inside it. The top frame has no place.
func (s *search) frame(ctx context.Context, tree frameTree, at *place) error {
	if s.frames++; s.frames > maxFrames {
		s.capped = true
		return nil
	}
	world, searcher, err := s.enter(ctx, tree.Frame.ID)
	if err != nil {
		return err
	}
	var seen struct {
		Boxes  []*box `json:"boxes"`
		Capped bool   `json:"capped"`
	}
	if _, err := searcher.call(ctx, "run", &seen); err != nil {
		return err
	}
	s.capped = s.capped || seen.Capped
	for _, b := range seen.Boxes {
		if b.search = searcher; at != nil {
			// What lies over an embedded widget does not lie over the page.
			b.Floating, b.InContent = at.Floating, at.InContent
		}
		if b.recognise() {
			s.found = append(s.found, b)
		}
	}
	for _, child := range tree.Children {
		inner, err := s.place(ctx, child.Frame.ID, world, searcher)
		if at != nil {
			inner.Floating, inner.InContent = at.Floating, at.InContent
		}
		if err == nil && !inner.Hidden {
			_ = s.frame(ctx, child, &inner) // frames come and go
		}
	}
	return nil
}

// enter makes a frame's searcher.
func (s *search) enter(ctx context.Context, frame string) (world int, searcher object, err error) {
	var created struct {
		ID int `json:"executionContextId"`
	}
	if err := s.page.Call(ctx, "Page.createIsolatedWorld", browser.Params{"frameId": frame, "worldName": "onlooker"}, &created); err != nil {
		return 0, object{}, err
	}
	args := []any{platforms, hint}
	for _, node := range s.closedRoots[frame] {
		if root, err := resolve(ctx, s.page, node, created.ID); err == nil {
			args = append(args, root)
		}
	}
	searcher, err = run(ctx, s.page, "Runtime.callFunctionOn", browser.Params{
		"executionContextId": created.ID, "arguments": arguments(args...),
		"functionDeclaration": fmt.Sprintf("function (...args) {%s\nreturn newSearch(...args); }", searchScript),
	}, nil)
	return created.ID, searcher, err
}

// place asks a frame's parent where it lies.
func (s *search) place(ctx context.Context, frame string, world int, parent object) (at place, _ error) {
	var owner node
	if err := s.page.Call(ctx, "DOM.getFrameOwner", browser.Params{"frameId": frame}, &owner); err != nil {
		return at, err
	}
	element, err := resolve(ctx, s.page, owner.ID, world)
	if err == nil {
		_, err = parent.call(ctx, "place", &at, element)
	}
	return at, err
}

type node struct {
	ID          int    `json:"backendNodeId"`
	Frame       string `json:"frameId"`
	ShadowType  string `json:"shadowRootType"`
	Children    []node `json:"children"`
	ShadowRoots []node `json:"shadowRoots"`
	Document    *node  `json:"contentDocument"`
}

// findClosedRoots finds none in a page that is nested too deeply for DevTools to describe.
func (s *search) findClosedRoots(ctx context.Context) {
	var reply struct {
		Root node `json:"root"`
	}
	_ = s.page.Call(ctx, "DOM.getDocument", browser.Params{"depth": -1, "pierce": true}, &reply)
	s.page.Send("DOM.disable", nil) // or every change to the page would be reported
	var walk func(frame string, nodes ...node)
	walk = func(frame string, nodes ...node) {
		for _, n := range nodes {
			if n.ShadowType == "closed" && len(s.closedRoots[frame]) == maxClosedRoots {
				s.capped = true
			} else if n.ShadowType == "closed" {
				s.closedRoots[frame] = append(s.closedRoots[frame], n.ID)
			}
			if n.Document != nil {
				walk(n.Frame, *n.Document)
			}
			walk(frame, n.Children...)
			walk(frame, n.ShadowRoots...)
		}
	}
	walk(s.page.TargetID, reply.Root)
}
