package har

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

// secretNames are headers that carry a session or a credential.
const secretNames = `(?:set-)?cookie2?|[\w-]*(?:authorization|authentication|api-?key|token|secret|password|session-?id|csrf|xsrf|jwt|credential)[\w-]*|x-auth[\w-]*`

// isSecret passes over CORS headers, which name credentials and hold none.
func isSecret(header string) bool {
	return secretName.MatchString(header) && !strings.HasPrefix(strings.ToLower(header), "access-control-")
}

var (
	secretName = regexp.MustCompile(`(?i)^\s*(?:` + secretNames + `)[\s:]*$`)
	// secretLine finds a header in raw form, as WebPageTest repeats it.
	secretLine = regexp.MustCompile(`(?im)^(` + secretNames + `)(:[ \t]*)([^\r\n]*)`)
)

// Scrub returns a file as plain JSON without the values of cookies, and of authorization and other secret headers,
// wherever the producer put them. Cookies keep their names and attributes. URLs lose only a user's name and password,
// and bodies stay as they are. Read gives the same visit before and after, so the jars in one of Onlooker's own files
// are left to ScrubJars.
func Scrub(data []byte) ([]byte, error) {
	return rewrite(data, func(file any) { scrub(file, place{}) })
}

// rewrite returns a file as plain JSON, after a change to its decoded form.
func rewrite(data []byte, change func(file any)) ([]byte, error) {
	text, done, err := unpack(data)
	defer done()
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		return nil, explain(text, nil)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var file any
	if err := decoder.Decode(&file); err != nil {
		return nil, explain(text, err)
	}
	change(file)
	clean := bytes.NewBuffer(make([]byte, 0, len(text)))
	encoder := json.NewEncoder(clean)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(file)
	return clean.Bytes(), err
}

// place says what the keys above a value have told about it.
type place struct{ cookies, headers, addition bool }

func (p place) below(key string) place {
	key = strings.ToLower(key)
	return place{
		cookies:  p.cookies || strings.Contains(key, "cookie"),
		headers:  p.headers || strings.Contains(key, "header"),
		addition: p.addition || strings.HasPrefix(key, "_"),
	}
}

func scrub(value any, at place) any {
	switch value := value.(type) {
	case map[string]any:
		scrubObject(value, at)
	case []any:
		if at.headers && len(value) == 2 {
			if name, ok := value[0].(string); ok && isSecret(name) {
				value[1] = blank(name, value[1])
			}
		}
		for i := range value {
			value[i] = scrub(value[i], at)
		}
	case string:
		return scrubText(value, at)
	}
	return value
}

func scrubObject(object map[string]any, at place) {
	name := nameOf(object)
	for key, value := range object {
		isValue := strings.EqualFold(key, "value") || strings.EqualFold(key, "values")
		switch byName, _ := value.(map[string]any); {
		case key == "_visit" || key == "_error" || key == "_failureText":
			// Read uses these, and they hold no headers.
		case key == "_visitRepeats":
			scrub(value, place{})
		case isValue && at.cookies:
			object[key] = ""
		case byName != nil && strings.EqualFold(key, "cookies"):
			for cookie := range byName {
				byName[cookie] = ""
			}
		case isValue && (at.headers || at.addition) && isSecret(name):
			object[key] = blank(name, value)
		case at.headers && isSecret(key):
			object[key] = blank(key, value)
		default:
			object[key] = scrub(value, at.below(key))
		}
	}
}

// nameOf returns the name of a header. Like Read, it takes keys in any letter case.
func nameOf(object map[string]any) string {
	for key, value := range object {
		if name, ok := value.(string); ok && (strings.EqualFold(key, "name") || strings.EqualFold(key, "key")) {
			return name
		}
	}
	return ""
}

var userinfo = regexp.MustCompile(`^(\s*[A-Za-z]+://)[^/?#:\s]*:[^/?#\s]*@`)

// withoutPassword takes a user's name and password out of a URL: they are an authorization header in another form.
func withoutPassword(url string) string {
	if !strings.Contains(url, "@") {
		return url
	}
	return userinfo.ReplaceAllString(url, "$1")
}

func scrubText(text string, at place) string {
	text = withoutPassword(text)
	if !at.cookies && !at.headers && !at.addition {
		return text
	}
	// WebPageTest stores some lists as JSON inside a string.
	if at.cookies || at.headers {
		var nested any
		if strings.ContainsAny(text, "[{") && json.Unmarshal([]byte(text), &nested) == nil {
			clean, _ := json.Marshal(scrub(nested, at)) // what was decoded can be encoded
			return string(clean)
		}
	}
	if at.cookies && strings.Contains(text, "=") {
		return blankHeader("cookie", text)
	}
	return secretLine.ReplaceAllStringFunc(text, func(line string) string {
		parts := secretLine.FindStringSubmatch(line)
		if !isSecret(parts[1]) {
			return line
		}
		return parts[1] + parts[2] + blankHeader(parts[1], parts[3])
	})
}

// blank empties a secret header's value, or its list of values.
func blank(header string, value any) any {
	switch value := value.(type) {
	case string:
		return blankHeader(header, value)
	case []any:
		for i := range value {
			value[i] = blank(header, value[i])
		}
		return value
	default:
		return ""
	}
}

var (
	// cookiePair takes a cookie with no name as all value.
	cookiePair = regexp.MustCompile(`(^\s*|;\s*)([^=;\s]*=)?[^;]*`)
	// setCookiePair finds each cookie where producers have joined several headers by line breaks or commas.
	setCookiePair = regexp.MustCompile(`(?m)(?:^([^=;\n]*=)?|(,\s*[^=;,\s]+=))[^;\n]*`)
)

func blankHeader(header, value string) string {
	switch header = strings.ToLower(strings.TrimSpace(header)); {
	case strings.HasPrefix(header, "set-cookie"):
		return setCookiePair.ReplaceAllString(value, "$1$2")
	case strings.HasPrefix(header, "cookie"):
		return cookiePair.ReplaceAllString(value, "$1$2")
	default:
		return ""
	}
}
