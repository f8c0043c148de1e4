// Package names turns what a user typed into the names of Go declarations, files, nodes and tables.
package names

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longest is the most bytes in a name. It leaves room for suffixes within the limits on file and node names.
const longest = 63

// initialisms are the words that Go writes in one case.
const initialisms = " ACL API ASCII CPU CSS CSV DB DNS EOF GUID HTML HTTP HTTPS ID IP JSON LHS QPS RAM RHS RPC SKU SLA SMTP" +
	" SQL SSH TCP TLS TTL UDP UI UID URI URL UTF8 UUID VM XML XMPP XSRF XSS "

// Name is a run of words, each spelled as it is within an exported identifier.
type Name []string

// Parse reads a name in any of the usual spellings, such as audit-log, audit_log, auditLog or HTTPAudit.
func Parse(typed string) (Name, error) {
	switch {
	case typed == "":
		return nil, errors.New("the name is empty")
	case len(typed) > longest:
		return nil, fmt.Errorf("the name has %d bytes, and the limit is %d", len(typed), longest)
	case strings.ContainsAny(typed, `/\.`):
		return nil, fmt.Errorf("%q is a path, not a name: give a name such as audit-log", typed)
	}
	for _, r := range typed {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_ ", r) {
			return nil, fmt.Errorf("%q holds %q: a name has letters, digits, - and _", typed, r)
		}
	}
	name := Split(typed)
	if !token.IsExported(name.Exported()) {
		return nil, fmt.Errorf("%q must begin with a letter that has a capital, so that Go can export it", typed)
	}
	return name, nil
}

// ParsePart reads the name of a part of some kind, such as a bolt. It drops the kind from the name's end.
func ParsePart(typed, kind string) (Name, error) {
	if token.IsKeyword(typed) {
		return nil, fmt.Errorf("%q is a Go keyword: choose another name, such as %s-orders", typed, typed)
	}
	name, err := Parse(typed)
	if err != nil {
		return nil, err
	}
	if name = name.Without(kind); len(name) == 0 {
		return nil, fmt.Errorf("%q names only the kind: say what the %s does, as in audit-%s", typed, kind, kind)
	}
	return name, nil
}

// Split returns the words of any text. All but letters and digits separates them.
func Split(text string) Name {
	if text == strings.ToUpper(text) { // AUDIT_LOG is not two initialisms
		text = strings.ToLower(text)
	}
	var name Name
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes, start := []rune(field), 0
		for i := 1; i <= len(runes); i++ {
			if i == len(runes) || beginsWord(runes, i) {
				name, start = append(name, spell(string(runes[start:i]))), i
			}
		}
	}
	return name
}

func beginsWord(runes []rune, i int) bool {
	lowerAt := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	plural := lowerAt(i+1) && runes[i+1] == 's' && !lowerAt(i+2) // as in IDs
	return lowerAt(i+1) && !plural
}

func spell(word string) string {
	upper := strings.ToUpper(word)
	if strings.Contains(initialisms, " "+upper+" ") {
		return upper
	}
	if one, plural := strings.CutSuffix(upper, "S"); plural && strings.Contains(initialisms, " "+one+" ") {
		return one + "s"
	}
	first, size := utf8.DecodeRuneInString(word)
	return string(unicode.ToUpper(first)) + word[size:]
}

// With returns the name with one more word.
func (n Name) With(word string) Name { return append(slices.Clone(n), spell(word)) }

// Without returns the name less its last word, if that is word.
func (n Name) Without(word string) Name {
	if len(n) > 0 && strings.EqualFold(n[len(n)-1], word) {
		return n[:len(n)-1]
	}
	return n
}

// Plural returns the name with its last word in the regular English plural. A word that looks plural stays as it is.
func (n Name) Plural() Name {
	last := n[len(n)-1]
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(last, suffix) })
	}
	switch {
	case endsIn("ss", "us", "x", "z", "ch", "sh"):
		last += "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		last = strings.TrimSuffix(last, "y") + "ies"
	case !endsIn("s"):
		last += "s"
	}
	return append(slices.Clone(n[:len(n)-1]), last)
}

// Exported returns the name as in HTTPAudit.
func (n Name) Exported() string { return strings.Join(n, "") }

// Unexported returns the name as in httpAudit.
func (n Name) Unexported() string {
	if len(n) == 0 {
		return ""
	}
	return strings.ToLower(n[0]) + n[1:].Exported()
}

// Lower returns the words in lower case with a separator between them, as in http-audit.
func (n Name) Lower(separator string) string { return strings.ToLower(strings.Join(n, separator)) }
