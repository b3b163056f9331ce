// Package apis counts the Web API calls of every frame and worker of one visit, by script. It judges nothing.
package apis

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/onlooker/onlooker/services/capture/browser"
)

var (
	//go:embed ledger.js
	ledgerScript string
	//go:embed hooks.js
	hooksScript string
	//go:embed watchers.js
	watchersScript string
)

// token marks our console messages, so that a page cannot forge them. It is one for the process, since a browser
// compiles a script only once while its text stays the same.
var token = rand.Text()

// The top frame reports at once, to show that the probe works. The browser's own pages, such as the error page of a
// blocked frame, have scripts that are not the site's.
var source = fmt.Sprintf(`((token) => { "use strict";
%s%s%s
if (location.protocol.startsWith("chrome") || isHooked(token)) return;
const ledger = openLedger(token), top = globalThis.top === globalThis;
hookEverything(token, ledger, makeWatchers(ledger));
if (top) ledger.report();
})(%q)`, ledgerScript, hooksScript, watchersScript, token)

// maxTexts bounds the scripts made from text that are remembered. The calls of later ones are under no script.
const maxTexts = 20_000

// Probe is the browser.Handler that counts. It must hear of each target after the recorder, and of each event before it.
type Probe struct {
	addressOf func(*browser.Session, string) string

	mu      sync.Mutex
	waiting map[*browser.Session]bool // workers that have yet to reach their first line
	texts   map[text]string           // their IDs
	tally   tally
	closed  bool
}

// text is a script that is not a file.
type text struct {
	session *browser.Session
	hash    string
}

// New returns a probe for one visit. addressOf gives the address that answers for the script with an ID.
func New(addressOf func(s *browser.Session, id string) string) *Probe {
	return &Probe{addressOf: addressOf, waiting: map[*browser.Session]bool{}, texts: map[text]string{}, tally: newTally()}
}

// Attached sets a target up. The Debugger domain must already be enabled.
func (p *Probe) Attached(s *browser.Session) {
	switch {
	case s.HasDocument():
		s.Send("Console.enable", nil)
		s.Send("Page.addScriptToEvaluateOnNewDocument", browser.Params{"source": source})
	case strings.HasSuffix(s.Kind, "worker"):
		// A worker that waits for the debugger has only part of its globals, so it is stopped again at its first line.
		s.Send("Console.enable", nil)
		s.Send("Debugger.setSkipAllPauses", browser.Params{"skip": false})
		s.Send("Debugger.setInstrumentationBreakpoint", browser.Params{"instrumentation": "beforeScriptExecution"})
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiting[s] = true
	}
}

// Event takes in one event. Whoever hears it next must end every pause, and skip later ones.
func (p *Probe) Event(e browser.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e.Method == "Debugger.paused" && p.waiting[e.Session]:
		delete(p.waiting, e.Session)
		e.Session.Send("Runtime.evaluate", browser.Params{"expression": source, "disableBreaks": true})
	case p.closed:
	case e.Method == "Debugger.scriptParsed":
		p.parsed(e)
	case e.Method == "Console.messageAdded" && bytes.Contains(e.Params, []byte(token)):
		p.reported(e)
	}
}

func (p *Probe) parsed(e browser.Event) {
	var script struct {
		ID      string `json:"scriptId"`
		Hash    string `json:"hash"`
		Address string `json:"embedderName"`
	}
	if e.Decode(&script) == nil && !strings.HasPrefix(script.Address, "h") && len(p.texts) < maxTexts {
		p.texts[text{e.Session, script.Hash}] = script.ID
	}
}

func (p *Probe) reported(e browser.Event) {
	var event struct {
		Message struct {
			Text string `json:"text"`
		} `json:"message"`
	}
	var r report
	if e.Decode(&event) != nil || json.Unmarshal([]byte(strings.TrimPrefix(event.Message.Text, token)), &r) != nil {
		r = report{Gaps: map[string]bool{"unread": true}}
	}
	p.tally.add(r, func(name string) string {
		if hash, ok := strings.CutPrefix(name, "#"); ok {
			return p.addressOf(e.Session, p.texts[text{e.Session, hash}])
		}
		return name
	})
}

// Close stops the counting, so that the calls of probes that run in the page's world are not taken for the page's.
func (p *Probe) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
}
