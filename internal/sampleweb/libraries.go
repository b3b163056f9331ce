package sampleweb

import "fmt"

// JQuery is an imitation with the banner and the globals of a release, and nothing else.
func JQuery(version string) string {
	return fmt.Sprintf(`/*! jQuery v%s | Not the library: a stand-in from Onlooker's sample web, which has only what tells a release apart. */
window.jQuery = function (selector) { return document.querySelectorAll(selector); };
jQuery.fn = { jquery: %[1]q };
jQuery.grep = function (list, keep) { return list.filter(keep); };
`, version)
}
