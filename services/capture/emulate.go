package capture

import (
	"cmp"
	_ "embed"
	"strings"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
	"github.com/onlooker/onlooker/services/capture/browser"
)

//go:embed scripts/do-not-track.js
var doNotTrackScript string

// emulate makes a target look like an ordinary Chrome with the given settings. Workers need it as pages do.
func emulate(s *browser.Session, program browser.Program, settings *pb.VisitSettings) {
	s.Send("Network.setUserAgentOverride", identity(program, settings))
	signal(s, settings)
	if !s.HasDocument() {
		return
	}
	s.Send("Emulation.setLocaleOverride", browser.Params{"locale": settings.GetLocale()})
	if settings.GetDoNotTrack() {
		s.Send("Page.addScriptToEvaluateOnNewDocument", browser.Params{"source": doNotTrackScript})
	}
	if s.Kind != "page" {
		return
	}
	width, height := settings.ViewportSize()
	screen := browser.Params{"width": width, "height": height, "deviceScaleFactor": 1, "screenWidth": max(width, 1920), "screenHeight": max(height, 1080), "mobile": false}
	if settings.GetMobile() {
		screen["mobile"], screen["deviceScaleFactor"], screen["screenWidth"], screen["screenHeight"] = true, 1.75, width, height
		s.Send("Emulation.setTouchEmulationEnabled", browser.Params{"enabled": true, "maxTouchPoints": 5})
	}
	s.Send("Emulation.setDeviceMetricsOverride", screen)
	s.Send("Emulation.setFocusEmulationEnabled", browser.Params{"enabled": true})
}

// identity is the user agent with the client hints and languages that go with it.
func identity(program browser.Program, settings *pb.VisitSettings) browser.Params {
	languages := settings.GetLocale()
	if base, _, regional := strings.Cut(languages, "-"); regional {
		languages += "," + base
	}
	brands := func(version, other string) []browser.Params {
		return []browser.Params{{"brand": "Chromium", "version": version}, {"brand": "Google Chrome", "version": version}, {"brand": "Not_A Brand", "version": other}}
	}
	hints := browser.Params{
		"brands": brands(program.Major(), "99"), "fullVersionList": brands(program.Version, "99.0.0.0"),
		"platform": "Linux", "platformVersion": "", "architecture": "x86", "bitness": "64", "model": "", "mobile": settings.GetMobile(),
	}
	platform := "Linux x86_64"
	if settings.GetMobile() {
		platform, hints["platform"], hints["platformVersion"], hints["model"], hints["architecture"], hints["bitness"] = "Linux armv81", "Android", "14.0.0", "Pixel 7", "", ""
	}
	return browser.Params{
		"userAgent":      cmp.Or(settings.GetUserAgent(), program.UserAgent(settings.GetMobile())),
		"acceptLanguage": languages, "platform": platform, "userAgentMetadata": hints,
	}
}
