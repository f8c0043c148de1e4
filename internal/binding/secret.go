package binding

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const masked = "*****"

var (
	reference = regexp.MustCompile(`\$?\$\{(env|file):([^}]*)\}`)
	// The first group of each is a password. One in a URL reaches to the last @, since people forget to escape it.
	passwords = []*regexp.Regexp{
		regexp.MustCompile(`://[^\s:/]*:(\S+)@`),
		regexp.MustCompile(`^\w+://[^\s:/]*:([^@]+)@`),
		regexp.MustCompile(`^[^\s:/@]+:([^\s/]\S*)@`),
		regexp.MustCompile(`(?i)[?&]\w*(?:password|passwd|pwd|secret|token|api_?key)=([^\s&]+)`),
		regexp.MustCompile(`(?i)(?:^|[\s;,"])[\w.]*(?:password|passwd|pwd|secret|token)\s*=\s*('(?:\\.|[^'])*'|"[^"]*"|\S+)`),
	}
	secretName = regexp.MustCompile(`(password|passwd|passphrase|secret|token|apikey|privatekey|credentials?|authorization)$`)
)

// Mask hides the passwords of the URLs and connection strings in text.
func Mask(text string) string {
	return replacePasswords(text, func(string) string { return masked })
}

func replacePasswords(text string, replace func(password string) string) string {
	if !strings.ContainsAny(text, "@=") {
		return text
	}
	for _, pattern := range passwords {
		var b strings.Builder
		copied := 0
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if password := text[at[2]:at[3]]; !isReference(password) {
				b.WriteString(text[copied:at[2]])
				b.WriteString(replace(password))
				copied = at[3]
			}
		}
		text = b.String() + text[copied:]
	}
	return text
}

func isReference(text string) bool {
	return strings.HasPrefix(text, "${") && reference.FindString(text) == text
}

// show returns text as it may be displayed.
func show(text string, secret bool) string {
	if secret && text != "" && !isReference(text) {
		return masked
	}
	return Mask(text)
}

// resolve replaces the references in text, and notes the secrets in the result. What a reference yields is not
// searched for further references.
func (b *Binder) resolve(text string, secret bool) (string, error) {
	var failure error
	if strings.Contains(text, "${") {
		text = reference.ReplaceAllStringFunc(text, func(match string) string {
			if strings.HasPrefix(match, "$$") {
				return match[1:]
			}
			kind, name, _ := strings.Cut(match[2:len(match)-1], ":")
			value, err := b.dereference(kind, name)
			if err != nil {
				failure = err
			}
			if secret {
				b.noteSecret(value)
			}
			return value
		})
	}
	b.noteSecrets(text, secret)
	return text, failure
}

func (b *Binder) dereference(kind, name string) (string, error) {
	if kind == "env" {
		value, ok := b.values.lookupEnv(name)
		if !ok {
			return "", fmt.Errorf("refers to the variable %s, which is not set", name)
		}
		if key, ok := strings.CutPrefix(name, envPrefix); ok {
			b.find(foldEnv(key)) // a variable that is referred to is no misspelt key
		}
		return value, nil
	}
	data, err := readFile(name)
	if err != nil {
		return "", fmt.Errorf("refers to a file that cannot be read: %w", err)
	}
	return strings.TrimRight(string(data), "\r\n"), nil
}

func (b *Binder) noteSecrets(text string, secret bool) {
	if secret {
		b.noteSecret(text)
	}
	replacePasswords(text, func(password string) string {
		b.noteSecret(strings.Trim(password, `'"`))
		if decoded, err := url.PathUnescape(password); err == nil {
			b.noteSecret(decoded)
		}
		return masked
	})
}

// noteSecret also notes the secret as %q writes it.
func (b *Binder) noteSecret(secret string) {
	if quoted := strconv.Quote(secret); secret != "" {
		b.secrets = append(b.secrets, secret, quoted[1:len(quoted)-1])
	}
}

// orderSecrets puts the longest first, since one may hold another.
func (b *Binder) orderSecrets() {
	slices.SortFunc(b.secrets, func(x, y string) int { return cmp.Or(len(y)-len(x), cmp.Compare(x, y)) })
	b.secrets = slices.Compact(b.secrets)
}

// Redact hides, in text, each secret that has been bound, and whatever [Mask] hides. Once binding is over, it is safe
// for concurrent use.
func (b *Binder) Redact(text string) string {
	for _, secret := range b.secrets {
		text = replaceWord(text, secret)
	}
	return Mask(text)
}

// replaceWord masks secret. A short one is masked only where it stands alone, or it would riddle ordinary words.
func replaceWord(text, secret string) string {
	if len(secret) >= 6 {
		return strings.ReplaceAll(text, secret, masked)
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, secret)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		last, _ := utf8.DecodeLastRuneInString(b.String())
		next, _ := utf8.DecodeRuneInString(after)
		if isAlphanumeric(last) || isAlphanumeric(next) {
			b.WriteString(secret)
		} else {
			b.WriteString(masked)
		}
		text = after
	}
}
